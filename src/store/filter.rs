//! Narrows reviews, items and incidents to those that a user asked for.

use jiff::civil::Date;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, FromRow};

use super::meta::to_json;
use super::{Result, Store};
use crate::review::ItemId;

/// Each part that is set narrows the reviews.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub verdicts: Vec<String>,
    pub items: Option<Vec<ItemId>>,
    /// A name, or the site's id.
    pub author: Option<String>,
    pub incident: Option<u32>,
    pub since: Option<Date>,
    pub until: Option<Date>,
    /// Keeps the reviews that were seen only in the label folders.
    pub include_teaching: bool,
}

/// Tests joined by `AND`, and the values to bind in them.
#[derive(Default)]
pub(super) struct Condition {
    tests: Vec<String>,
    pub values: Vec<String>,
}

impl Condition {
    pub fn and(mut self, test: impl Into<String>) -> Self {
        self.tests.push(test.into());
        self
    }

    /// Adds the test if there is a value, which is bound to every `?` in it.
    pub fn and_given(mut self, test: &str, value: Option<impl ToString>) -> Self {
        let Some(value) = value else { return self };
        let uses = test.matches('?').count();
        self.values
            .extend(std::iter::repeat_n(value.to_string(), uses));
        self.and(test)
    }

    /// An empty list allows everything.
    pub fn and_among(self, column: &str, allowed: &[String]) -> Self {
        let test = format!("{column} IN (SELECT value FROM json_each(?))");
        self.and_given(&test, (!allowed.is_empty()).then(|| to_json(&allowed)))
    }

    pub fn sql(&self) -> String {
        if self.tests.is_empty() {
            return "1".into();
        }
        self.tests.join(" AND ")
    }
}

impl Filter {
    fn item_ids(&self) -> Option<String> {
        self.items.as_ref().map(to_json)
    }

    /// Only the choice of items, for a view that has their id in `column`.
    pub(super) fn on_item_column(&self, column: &str) -> Condition {
        let test = format!("{column} IN (SELECT value FROM json_each(?))");
        Condition::default().and_given(&test, self.item_ids())
    }

    /// A condition on `results`. Items and authors are looked up by subquery, which uses their
    /// indexes whatever order the view's joins are in.
    pub(super) fn on_results(&self) -> Condition {
        let of_items = "id IN (SELECT v.id FROM listings l CROSS JOIN verdicts v ON v.listing = l.id \
                        WHERE l.item IN (SELECT value FROM json_each(?)))";
        let by_author = "id IN (SELECT id FROM reviews WHERE author = ? OR author_id = ?)";
        let condition = Condition::default()
            .and_among("verdict", &self.verdicts)
            .and_given(of_items, self.item_ids())
            .and_given(by_author, self.author.as_ref())
            .and_given("incident = CAST(? AS INTEGER)", self.incident)
            // A review dated by month alone counts as posted on its first day.
            .and_given("substr(posted || '-01', 1, 10) >= ?", self.since)
            .and_given("substr(posted || '-01', 1, 10) <= ?", self.until);
        self.without_teaching(condition)
    }

    /// A condition on `incidents`: those that overlap the days.
    pub(super) fn on_incidents(&self) -> Condition {
        let of_author = "id IN (SELECT incident FROM results WHERE author = ? OR author_id = ?)";
        let condition = self
            .on_item_column("item_id")
            .and_given("id = CAST(? AS INTEGER)", self.incident)
            .and_given(of_author, self.author.as_ref())
            .and_given("last_posted >= ?", self.since)
            .and_given("first_posted <= ?", self.until);
        self.without_teaching(condition)
    }

    fn without_teaching(&self, condition: Condition) -> Condition {
        if self.include_teaching {
            condition
        } else {
            condition.and("teaching = 0")
        }
    }

    pub(super) fn items_view(&self) -> &'static str {
        if self.include_teaching {
            "items_with_teaching"
        } else {
            "items"
        }
    }
}

impl Store {
    /// Runs `select` with `{}` replaced by the condition.
    pub(super) async fn rows_where<T>(
        &mut self,
        select: &str,
        condition: Condition,
    ) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, SqliteRow> + Send + Unpin,
    {
        let mut query = sqlx::query_as(AssertSqlSafe(select.replace("{}", &condition.sql())));
        for value in condition.values {
            query = query.bind(value);
        }
        Ok(query.fetch_all(self.db().await?).await?)
    }

    /// The items that have this name or are named after this file. Failing that, those that have it
    /// as the site's id, and then as ours.
    pub async fn items_called(&mut self, name: &str) -> Result<Vec<ItemId>> {
        let tests = [
            "name = ? OR id IN (SELECT item FROM listings WHERE name = ?) \
             OR name IS NULL AND source IN (SELECT id FROM sources WHERE path = ?)",
            "source_id = ?",
            "CAST(id AS TEXT) = ?",
        ];
        for test in tests {
            let select = "SELECT DISTINCT coalesce(merged_into, id) FROM item_list WHERE {}";
            let condition = Condition::default().and_given(test, Some(name));
            let found: Vec<(u32,)> = self.rows_where(select, condition).await?;
            if !found.is_empty() {
                return Ok(found.into_iter().map(|(id,)| ItemId(id)).collect());
            }
        }
        Ok(Vec::new())
    }
}
