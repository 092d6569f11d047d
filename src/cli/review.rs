//! `review`: the reviews most worth a ruling, one at a time, and then a retrain.
//!
//! Each ruling is stored before the next review is shown, so an interruption loses none.

use std::io::{IsTerminal, Read};

use anyhow::{Result, bail};
use console::{Key, Term};

use super::filter::ReviewChoice;
use super::output::say;
use super::{Context, explain, train};
use crate::daemon::Request;
use crate::model::Scorer;
use crate::review::{Label, ReviewId};
use crate::store::{Store, StoredReview};
use crate::text::one_line;

const KEYS: &str = "[f] fake  [g] genuine  [s] skip  [u] undo  [q] quit";
const CTRL_D: char = '\x04';

#[derive(clap::Args)]
pub struct Args {
    /// Stop after so many reviews
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
    #[command(flatten)]
    choice: ReviewChoice,
    /// Store the rulings, and leave the retrain for later
    #[arg(long)]
    no_train: bool,
}

enum Answer {
    Rule(Label),
    Skip,
    Undo,
    Quit,
}

/// One review that has been dealt with.
struct Step {
    review: ReviewId,
    /// `None` if it was skipped.
    ruling: Option<Label>,
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    let store = &mut context.store().await?;
    let filter = args.choice.resolve(store).await?;
    let queue = store.queue_for_ruling(&filter, args.limit).await?;
    if queue.is_empty() {
        say!("No review is waiting for a ruling.");
        return Ok(());
    }
    let steps = ask_about(context, store, &queue).await?;
    let count = |ruling| steps.iter().filter(|step| step.ruling == ruling).count();
    let skipped = count(None);
    say!(
        "\nRuled {} fake and {} genuine; skipped {skipped}.",
        count(Some(Label::Fake)),
        count(Some(Label::Genuine))
    );
    if skipped == steps.len() || args.no_train {
        return Ok(());
    }
    retrain(context, store).await
}

async fn ask_about(context: &Context, store: &mut Store, queue: &[ReviewId]) -> Result<Vec<Step>> {
    let scorer = context.models().await?.scorer;
    let mut steps: Vec<Step> = Vec::new();
    while let Some(&review) = queue.get(steps.len()) {
        let Some(stored) = store.review(review).await? else {
            bail!("review {review} has just been erased; the rulings so far are stored");
        };
        say!("\n── {} of {} ──", steps.len() + 1, queue.len());
        show(&stored, &scorer)?;
        match read_answer()? {
            Answer::Rule(label) => {
                let ruling = Some(label);
                context
                    .submit(Request::Label(vec![(review, ruling)]))
                    .await?;
                say!("review {review} is {}", label.as_str());
                steps.push(Step { review, ruling });
            }
            Answer::Skip => steps.push(Step {
                review,
                ruling: None,
            }),
            Answer::Undo => {
                if let Some(last) = steps.pop().filter(|last| last.ruling.is_some()) {
                    context
                        .submit(Request::Label(vec![(last.review, None)]))
                        .await?;
                    say!("the ruling on review {} is undone", last.review);
                }
            }
            Answer::Quit => break,
        }
    }
    Ok(steps)
}

fn show(review: &StoredReview, scorer: &Scorer) -> Result<()> {
    let explanation = explain::of_review(review, scorer);
    say!(
        "review {}: {}, risk {:.2}",
        review.id,
        review.verdict,
        review.risk
    );
    let byline = Some(review.byline()).filter(|byline| !byline.is_empty());
    for line in [&byline, &review.url, &review.title].into_iter().flatten() {
        say!("{}", one_line(line));
    }
    say!("\n{}\n", explain::highlighted(&explanation));
    if let Some(words) = explanation.opinion.reason() {
        say!("  words: {words}");
    }
    for signal in review.signals.iter().filter(|signal| signal.is_telling()) {
        let side = explain::toward(signal.weight);
        say!("  toward {side}: {}", one_line(&signal.detail));
    }
    say!("{KEYS}");
    Ok(())
}

/// Other keys are ignored, and the end of the input quits.
fn read_answer() -> Result<Answer> {
    loop {
        return Ok(match read_key()?.map(|key| key.to_ascii_lowercase()) {
            Some('f') => Answer::Rule(Label::Fake),
            Some('g') => Answer::Rule(Label::Genuine),
            Some('s') => Answer::Skip,
            Some('u') => Answer::Undo,
            Some('q') | None => Answer::Quit,
            Some(_) => continue,
        });
    }
}

fn read_key() -> Result<Option<char>> {
    let terminal = [Term::stdout(), Term::stderr()]
        .into_iter()
        .find(Term::is_term);
    let Some(terminal) = terminal.filter(|_| std::io::stdin().is_terminal()) else {
        let byte = std::io::stdin().lock().bytes().next().transpose()?;
        return Ok(byte.map(char::from));
    };
    loop {
        match terminal.read_key()? {
            Key::Char(CTRL_D) => return Ok(None),
            Key::Char(key) => return Ok(Some(key)),
            _ => {}
        }
    }
}

async fn retrain(context: &Context, store: &mut Store) -> Result<()> {
    let before = store.flag_counts().await?;
    say!("Retraining. The rulings are stored, so it is safe to stop.");
    train::retrain(context).await?;
    let after = store.flag_counts().await?;
    say!(
        "Likely fake: {} before the retrain, {} now. Suspicious: {} before, {} now.",
        before.likely_fake,
        after.likely_fake,
        before.suspicious,
        after.suspicious
    );
    Ok(())
}
