//! Every `console` block in README.md and docs/ is replayed, and so is every example in the help.
//!
//! A page's commands share one folder. A line of `...` stands for any number of lines.
//! With `WALD_REWRITE=1`, output that differs is written into the page.

use crate::support::{Shell, repository};
use std::fs;

/// Words must be equal, and numbers must agree but for rounding errors, which vary between processors.
fn same_line(shown: &str, actual: &str) -> bool {
    let words = |line: &'_ str| -> Vec<String> {
        let pieces = line.split(|c: char| c.is_whitespace() || ",;:()[]{}".contains(c));
        pieces.filter(|piece| !piece.is_empty()).map(|piece| piece.trim_end_matches('.').into()).collect()
    };
    let close = |a: f64, b: f64| (a - b).abs() <= 1e-7 * a.abs() || a.abs().max(b.abs()) < 1e-9;
    let same = |(a, b): (&String, &String)| a == b || matches!((a.parse(), b.parse()), (Ok(a), Ok(b)) if close(a, b));
    let (shown, actual) = (words(shown), words(actual));
    shown.len() == actual.len() && shown.iter().zip(&actual).all(same)
}

fn same_lines(shown: &[&str], actual: &[&str]) -> bool {
    match (shown, actual) {
        (["...", rest @ ..], _) => (0..=actual.len()).any(|skipped| same_lines(rest, &actual[skipped..])),
        ([a, shown @ ..], [b, actual @ ..]) => same_line(a, b) && same_lines(shown, actual),
        _ => shown.is_empty() && actual.is_empty(),
    }
}

/// The page with the true output of its commands, and a complaint for each place where that changed it.
fn replay(page: &str) -> (String, Vec<String>) {
    let (shell, mut lines) = (Shell::new(), page.lines().peekable());
    let (mut kept, mut complaints, mut in_console) = (Vec::new(), Vec::new(), false);
    while let Some(line) = lines.next() {
        kept.push(line.to_string());
        in_console = if line.starts_with("```") { line == "```console" } else { in_console };
        let Some(mut command) = line.strip_prefix("$ ").filter(|_| in_console).map(String::from) else { continue };
        while let Some(more) = lines.next_if(|_| command.ends_with('\\')) {
            kept.push(more.into());
            command = format!("{command}\n{more}");
        }
        let is_output = |line: &&str| !line.starts_with("$ ") && !line.starts_with("```");
        let shown = std::iter::from_fn(|| lines.next_if(is_output)).map(|line| format!("{line}\n")).collect::<String>();
        let run = shell.run(&command);
        let actual = run.out + &run.err;
        let agrees =
            same_lines(&shown.trim_end().lines().collect::<Vec<_>>(), &actual.trim_end().lines().collect::<Vec<_>>());
        complaints.extend((!agrees).then(|| format!("$ {command}\n--- shown\n{shown}--- printed\n{actual}")));
        kept.extend(if agrees { shown.lines() } else { actual.trim_end().lines() }.map(String::from));
    }
    (kept.join("\n") + "\n", complaints)
}

#[test]
fn the_docs_show_what_is_printed() {
    let docs = fs::read_dir(repository().join("docs")).unwrap().flatten().map(|entry| entry.path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let mut stale = String::new();
    for path in pages.chain([repository().join("README.md")]) {
        let (page, complaints) = replay(&fs::read_to_string(&path).unwrap());
        match std::env::var_os("WALD_REWRITE") {
            Some(_) if !complaints.is_empty() => fs::write(&path, page).unwrap(),
            _ => stale.extend(complaints.iter().map(|complaint| format!("{}:\n{complaint}\n", path.display()))),
        }
    }
    assert!(stale.is_empty(), "{stale}To rewrite the pages, run the tests with WALD_REWRITE=1.");
}

#[test]
fn a_wrong_figure_is_caught_and_rewritten() {
    let page = |output: &str| format!("```console\n$ echo risk; \\\n  echo 0.25\n{output}\n```\n");
    assert_eq!(replay(&page("...\n0.2500000000001")).1.len(), 0);
    let (rewritten, complaints) = replay(&page("risk\n0.2501"));
    assert_eq!((rewritten, complaints.len()), (page("risk\n0.25"), 1));
}

#[test]
fn the_examples_in_the_help_run() {
    let shell = Shell::new();
    for command in ["", "estimate", "risk", "minimax", "combine"] {
        let help = shell.ok(&format!("wald {command} --help"));
        let examples: Vec<&str> = help.lines().filter(|line| line.starts_with("  wald ")).collect();
        assert!(!examples.is_empty(), "{help}");
        shell.ok(&format!("cd examples\n{}", examples.join("\n")));
    }
}

#[test]
fn completions_offer_the_options() {
    let complete = "source <(wald completions bash); COMP_WORDS=(wald estimate --po); COMP_CWORD=2";
    let offered = Shell::new().ok(&format!("{complete}; _wald wald --po estimate; echo ${{COMPREPLY[*]}}"));
    assert_eq!(offered, "--pool --pool-by\n");
}
