//! Finds each field's role from the words of its name and from a sample of its values.
//!
//! Settings come first. Then names claim roles (`by_name`) where the values allow it (`fit`), values fill what is left
//! (`by_values`, `items`, `numbers`), further `parts` join the text, and what the other fields contradict is taken back (`revise`).
//! `advice` says what is still in doubt.

mod advice;
mod by_name;
mod by_values;
mod choices;
mod field;
mod fit;
mod items;
mod meaning;
mod name;
mod numbers;
mod own_columns;
mod parts;
mod revise;
mod role;
mod vocabulary;

pub use advice::{doubts, vague_date};
pub use choices::{Basis, Choices};
pub use meaning::Meaning;
pub use name::{DAY_KEY, FieldName, INHERITED, ITEM_KEY, SITE_KEY};
pub use own_columns::{ADDED, INHERITED_HEADING, PREFIX, verdict_column};
pub use revise::urls_are_own;
pub use role::Role;

use super::record::Record;
use super::{Plan, ReadError};

/// Chooses the roles for a table with these fields. Fails if it holds no reviews.
pub fn resolve<'a>(
    titles: &'a [String],
    sample: &'a [&'a Record],
    plan: &'a Plan,
) -> Result<Choices<'a>, ReadError> {
    let mut choices = Choices::new(titles, sample);
    own_columns::mark(&mut choices.fields);
    by_name::look_past_wrapper(&mut choices.fields);
    follow_settings(&mut choices, plan)?;
    by_name::choose_all(&mut choices, plan);
    by_values::choose_open_roles(&mut choices, plan);
    parts::add(&mut choices);
    revise::revise(&mut choices, plan);
    if !revise::holds_reviews(&choices) {
        return Err(ReadError::Unusable(format!(
            "no field holds review text; its fields are: {}. If one does, set `files.fields.text`",
            choices.titles()
        )));
    }
    Ok(choices)
}

fn follow_settings(choices: &mut Choices, plan: &Plan) -> Result<(), ReadError> {
    for (&role, wanted) in &plan.options.fields {
        if wanted.is_empty() {
            choices.choose(role, Vec::new(), Basis::Setting);
            continue;
        }
        // Where a review and the object around it both have the field, an item's role is the object's.
        let mut named: Vec<_> = (choices.fields.iter())
            .filter(|field| {
                let titles = [field.title, field.title.trim_start_matches(INHERITED)];
                titles
                    .iter()
                    .any(|title| title.eq_ignore_ascii_case(wanted))
            })
            .collect();
        let is_of_item = matches!(role, Role::Item | Role::ItemId | Role::ItemParent);
        named.sort_by_key(|field| (field.is_empty(), field.name.is_inherited != is_of_item));
        let Some(field) = named.first() else {
            return Err(ReadError::Unusable(format!(
                "`files.fields.{role}` names \"{wanted}\", but its fields are: {}",
                choices.titles()
            )));
        };
        choices.choose(role, vec![field.index], Basis::Setting);
    }
    Ok(())
}
