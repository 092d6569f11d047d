//! Small files, read from their bytes to their reviews.

mod records;
mod roles;

use super::*;
use crate::review::Review;

fn read_text(text: impl AsRef<[u8]>) -> Result<(Vec<Result<Review, String>>, Summary), ReadError> {
    let (mut file, mut plan) = (tempfile::tempfile().unwrap(), Plan::default());
    std::io::Write::write_all(&mut file, text.as_ref()).unwrap();
    loop {
        let mut outcomes = Vec::new();
        let mut keep = |entry: Entry| {
            outcomes.push(entry.outcome);
            true
        };
        match read(Input::File(file.try_clone().unwrap()), &plan, &mut keep) {
            Err(ReadError::Reread(Some(witness))) => plan.witnesses.push(witness),
            outcome => return outcome.map(|summary| (outcomes, summary)),
        }
    }
}

fn reviews(text: impl AsRef<[u8]>) -> Vec<Review> {
    read_text(text).unwrap().0.into_iter().flatten().collect()
}

fn texts(text: impl AsRef<[u8]>) -> Vec<String> {
    reviews(text)
        .into_iter()
        .filter_map(|review| review.text)
        .collect()
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    read_text(text).unwrap_err().to_string()
}

fn items(text: impl AsRef<[u8]>) -> Vec<String> {
    reviews(text)
        .into_iter()
        .map(|review| review.item.unwrap_or_default())
        .collect()
}

fn dates(column: &[&str]) -> Vec<String> {
    let rows: String = column.iter().map(|date| format!("Fine,{date}\n")).collect();
    let posted = |review: Review| {
        review
            .posted
            .map(|posted| posted.to_string())
            .unwrap_or_default()
    };
    reviews(format!("text,date\n{rows}"))
        .into_iter()
        .map(posted)
        .collect()
}
