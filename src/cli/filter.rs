//! The options that choose reviews, which `export`, `report` and `review` share.

use anyhow::Result;
use jiff::civil::Date;

use super::output::remark;
use crate::review::ItemId;
use crate::store::{Filter, Store};
use crate::text::one_line;

#[derive(clap::Args)]
pub struct ItemChoice {
    /// Only this business or product: its name or id, as `items` lists them
    #[arg(long = "item", value_name = "ITEM")]
    pub name: Option<String>,
}

impl ItemChoice {
    /// `None` for all items. A name that matches nothing gives no rows, and a remark on stderr.
    pub async fn resolve(&self, store: &mut Store) -> Result<Option<Vec<ItemId>>> {
        let Some(name) = &self.name else {
            return Ok(None);
        };
        let items = store.items_called(name).await?;
        if items.is_empty() {
            let name = one_line(name);
            remark(&format!(
                "no item is called \"{name}\"; `shillwatch items` lists them"
            ));
        }
        Ok(Some(items))
    }
}

#[derive(clap::Args)]
pub struct ReviewChoice {
    #[command(flatten)]
    item: ItemChoice,
    /// Only this author: a name, or the site's id
    #[arg(long)]
    author: Option<String>,
    /// Only the reviews of this incident, as `incidents` lists them
    #[arg(long, value_name = "ID")]
    incident: Option<u32>,
    /// Only reviews posted on or after this day, as 2024-01-31
    #[arg(long, value_name = "DAY")]
    since: Option<Date>,
    /// Only reviews posted on or before this day
    #[arg(long, value_name = "DAY")]
    until: Option<Date>,
    /// Also the reviews that were seen only in the label folders
    #[arg(long)]
    include_teaching: bool,
}

impl ReviewChoice {
    pub async fn resolve(self, store: &mut Store) -> Result<Filter> {
        Ok(Filter {
            verdicts: Vec::new(),
            items: self.item.resolve(store).await?,
            author: self.author,
            incident: self.incident,
            since: self.since,
            until: self.until,
            include_teaching: self.include_teaching,
        })
    }
}
