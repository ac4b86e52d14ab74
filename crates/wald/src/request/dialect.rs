//! Each front end spells an option its own way.

use super::{Arity, Description, Options};

/// How options are written in messages and summaries. The library writes them as the command line does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    /// `--pool-by`, `--range 0..1`.
    #[default]
    CommandLine,
    /// `pool_by=`, `range="0..1"`.
    Python,
    /// `pool_by`, `range = "0..1"`.
    R,
}

/// The options that a front end handles itself, which messages name too.
const OWN: [&str; 8] = ["sheet", "decimal", "missing", "encoding", "unbiased", "precise", "cov", "max-bias"];

/// The command line's outputs, as Python and R make them.
const OUTPUTS: [(&str, &str); 4] =
    [("save", "save()"), ("plot", "plot()"), ("report", "report()"), ("json", "the full result")];

impl Dialect {
    /// The text with each option, and any value that it is shown with, as this front end writes them.
    ///
    /// ```
    /// let spelt = wald::Dialect::Python.spell("use --pool-by, or --prior 'beta(1, 1)'");
    /// assert_eq!(spelt, "use pool_by=, or prior=\"beta(1, 1)\"");
    /// ```
    pub fn spell(self, text: &str) -> String {
        let (equals, yes) = match self {
            Self::CommandLine => return text.into(),
            Self::Python => ("=", "True"),
            Self::R => (" = ", "TRUE"),
        };
        let (mut spelt, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("--") {
            let length = after.find(|c: char| !c.is_ascii_lowercase() && c != '-').unwrap_or(after.len());
            let (name, after) = after.split_at(length);
            let keyword = format!("{}{equals}", name.replace('-', "_"));
            let option = Options::ALL.iter().find(|option| option.name == name);
            let output = OUTPUTS.iter().find(|output| output.0 == name);
            let (words, after) = match (option, output) {
                (Some(Description { arity: Arity::Switch, .. }), _) => (keyword + yes, after),
                (_, Some((_, call))) => ((*call).into(), after),
                (None, _) if !OWN.contains(&name) => (format!("--{name}"), after),
                _ => match value_after(after) {
                    Some((value, after)) if value.parse::<f64>().is_ok() => (keyword + value, after),
                    Some((value, after)) => (format!("{keyword}{value:?}"), after),
                    None if self == Self::R => (format!("`{}`", name.replace('-', "_")), after),
                    None => (keyword, after),
                },
            };
            spelt += before;
            spelt += &words;
            rest = after;
        }
        spelt + rest
    }
}

/// The value that an option is shown with, and the text after it. A value is quoted, or is not an ordinary word.
fn value_after(text: &str) -> Option<(&str, &str)> {
    const NAMES: [&str; 9] = ["learn", "jeffreys", "flat", "raw", "mle", "minimax", "absolute", "squared", "relative"];
    let text = text.strip_prefix(' ')?;
    if let Some(quoted) = text.strip_prefix('\'') {
        return quoted.split_once('\'');
    }
    let mut depth = 0;
    let ends = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth < 0 || depth == 0 && " ,;`\n".contains(c)
    };
    let word = &text[..text.find(ends).unwrap_or(text.len())];
    // A full stop ends the sentence, unless it is one of the two in an open range.
    let word =
        if word.ends_with("..") && !word.ends_with("...") { word } else { word.strip_suffix('.').unwrap_or(word) };
    let plain = word.starts_with('(') || !word.contains(|c: char| c.is_ascii_digit() || "(@".contains(c));
    (!plain || NAMES.contains(&word)).then(|| text.split_at(word.len()))
}

#[cfg(test)]
mod tests {
    use super::Dialect;

    #[test]
    fn options_and_their_values_are_respelt() {
        let text =
            "Use --pool, --tol 1e-6 or --prior learn(npmle). Narrow the --range, as in --range 0..; a--b --save.";
        assert_eq!(
            Dialect::Python.spell(text),
            "Use pool=True, tol=1e-6 or prior=\"learn(npmle)\". Narrow the range=, as in range=\"0..\"; a--b save()."
        );
        assert_eq!(Dialect::R.spell("add --pool-by or --rank, --n 5."), "add `pool_by` or rank = TRUE, n = 5.");
    }
}
