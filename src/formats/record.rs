//! The flat record that every container yields.

/// Marks the columns of the object that a list of reviews was nested in.
pub const PARENT: char = '^';

/// Cells by column number. Empty ones are left out.
#[derive(Clone, Debug, Default)]
pub struct Record {
    text: String,
    cells: Vec<(usize, usize)>,
}

impl Record {
    pub fn clear(&mut self) {
        self.text.clear();
        self.cells.clear();
    }

    pub fn push(&mut self, column: usize, value: &str) {
        // A NUL would cut the text short in the sqlite3 shell.
        if memchr::memchr(0, value.as_bytes()).is_some() {
            return self.push(column, &value.replace('\0', ""));
        }
        let value = unwrapped(value.trim());
        if !is_null(&value) {
            self.text.push_str(&value);
            self.cells.push((column, self.text.len()));
        }
    }

    pub fn get(&self, column: usize) -> Option<&str> {
        self.cells
            .iter()
            .position(|cell| cell.0 == column)
            .map(|at| self.value(at))
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells
            .iter()
            .enumerate()
            .map(|(at, cell)| (cell.0, self.value(at)))
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    fn value(&self, at: usize) -> &str {
        &self.text[at.checked_sub(1).map_or(0, |before| self.cells[before].1)..self.cells[at].1]
    }
}

fn is_null(value: &str) -> bool {
    const NULLS: [&str; 10] = [
        "nan",
        "null",
        "none",
        "n/a",
        "#n/a",
        "nat",
        "<na>",
        "\\n",
        "-",
        "undefined",
    ];
    value.is_empty()
        || value == "NA"
        || (value.len() <= 9
            && value != "Nat"
            && value != "Nan"
            && NULLS.iter().any(|null| null.eq_ignore_ascii_case(value)))
}

/// pandas writes a list of strings as Python shows it: `['Order the pie']`.
fn unwrapped(value: &str) -> std::borrow::Cow<'_, str> {
    value
        .strip_prefix('[')
        .and_then(|rest| python_strings(rest.strip_suffix(']')?))
        .map_or(value.into(), Into::into)
}

fn python_strings(list: &str) -> Option<String> {
    let (mut joined, mut chars) = (String::new(), list.chars());
    while let Some(quote) = chars.find(|&c| c != ',' && c != ' ') {
        if quote != '\'' && quote != '"' {
            return None;
        }
        loop {
            match chars.next()? {
                '\\' => joined.push(match chars.next()? {
                    'n' | 'r' => '\n',
                    't' => ' ',
                    'x' => char::from(
                        u8::from_str_radix(&chars.by_ref().take(2).collect::<String>(), 16).ok()?,
                    ),
                    other => other,
                }),
                c if c == quote => break joined.push(' '),
                c => joined.push(c),
            }
        }
    }
    Some(joined.trim().to_owned())
}
