//! What pipes and files get, and what a failure leaves behind.

use crate::support::Shell;
use serde_json::Value;
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

const RATES: &str = "wald estimate 'x ~ binomial(n)' --prior 'beta(2,3)'";

fn with_table(text: &str) -> Shell {
    let shell = Shell::new();
    shell.write("in.csv", text);
    shell
}

#[test]
fn a_pipe_gets_every_cell_and_nothing_else() {
    let run = with_table("id;x;n\n007;7;20,0\n\"a;b\";;5\n").run(&format!("{RATES} - < in.csv | cat"));
    let lines: Vec<&str> = run.out.lines().collect();
    assert_eq!(
        (lines.len(), lines[0], lines[2]),
        (3, "id;x;n;estimate;posterior_sd;lower;upper;data_weight", "\"a;b\";;5;;;;;")
    );
    assert!(lines[1].starts_with("007;7;20,0;0,36;"));
    assert!(run.err.contains("1 of 2 rows has a missing value"));
}

#[test]
fn pooled_rows_all_reach_a_pipe_while_json_and_a_terminal_get_each_sample() {
    let (shell, pooled) = (with_table("g,x,n\nu,1,5\nv,2,5\nu,3,10\n"), format!("{RATES} in.csv --pool-by g"));
    assert_eq!(shell.ok(&format!("{pooled} | cut -d, -f1,4")), "g,estimate\nu,0.3\nv,0.4\nu,0.3\n");
    let json: Value = serde_json::from_str(&shell.ok(&format!("{pooled} --json"))).unwrap();
    assert_eq!((json["rows"].as_array().unwrap().len(), &json["rows"][1]["group"]), (2, &"v".into()));
    assert_eq!(shell.ok(&pooled).trim_end().lines().count(), 3);
}

#[test]
fn every_format_reads_back_as_it_was_written() {
    let shell = with_table("x,n\n7,20\n1,5\n");
    for name in ["out.csv", "out.tsv.gz", "out.parquet", "out.xlsx"] {
        let again = shell.ok(&format!("{RATES} in.csv -o {name}; {RATES} {name} | tr '\\t' , | cut -d, -f3,8"));
        assert_eq!(again, "estimate,wald_estimate\n0.36,0.36\n0.3,0.3\n", "{name}");
    }
}

#[test]
fn a_refusal_names_the_line_and_touches_no_file() {
    let shell = with_table("x,n\n7,20\n\n9,5\n");
    shell.write("out.csv", "old");
    let run = shell.run(&format!("{RATES} in.csv -o out.csv --save p.json --plot p.svg --report r.html"));
    assert_eq!(run.status, Some(2));
    assert!(run.err.contains("in.csv, line 4"), "{}", run.err);
    assert_eq!((shell.files(), shell.read("out.csv")), (vec!["in.csv".into(), "out.csv".into()], "old".into()));
}

#[test]
fn only_the_table_may_replace_the_input() {
    let shell = with_table("x,n\n7,20\n");
    for wrong in ["--save in.csv", "--report ./in.csv", "--plot p.pdf", "-o a.json --save a.json", "-o no/a.csv"] {
        assert_eq!(shell.run(&format!("{RATES} in.csv {wrong}")).status, Some(2), "{wrong}");
        assert_eq!((shell.files().len(), &*shell.read("in.csv")), (1, "x,n\n7,20\n"));
    }
    shell.ok(&format!("{RATES} in.csv -o in.csv"));
    assert!(shell.read("in.csv").contains("\n7,20,0.36,"));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly_and_the_files_are_still_written() {
    let shell = with_table(&format!("x,n\n{}", "7,20\n".repeat(50_000)));
    for json in ["", "--json"] {
        let run = shell.run(&format!("set -o pipefail; {RATES} in.csv {json} --report r{json}.html | head -c 1"));
        assert_eq!((run.status, run.out.len(), &*run.err), (Some(0), 1, ""));
        assert!(shell.read(&format!("r{json}.html")).contains("50,000 rows"));
    }
}

#[test]
fn ctrl_c_leaves_the_old_file_and_no_other() {
    let shell = with_table(&format!("x\n{}", "7\n".repeat(50_000)));
    shell.write("prior.json", "old");
    let mut wald = Command::new(env!("CARGO_BIN_EXE_wald"));
    wald.args(["estimate", "x ~ poisson", "in.csv", "--prior", "gamma(1,1)", "--save", "prior.json"]);
    // SAFETY: `signal` may be called after a fork. It undoes a test runner's ignoring of Ctrl-C.
    unsafe {
        wald.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    let mut run = wald.current_dir(shell.path("")).env_remove("WALD_TERMINAL").stdout(Stdio::piped()).spawn().unwrap();
    // The table now fills the pipe, so the run stands still with the new prior ready.
    run.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    shell.ok(&format!("kill -INT {}", run.id()));
    assert_eq!(run.wait().unwrap().signal(), Some(libc::SIGINT));
    assert_eq!((shell.files().len(), &*shell.read("prior.json")), (2, "old"));
}

#[test]
fn a_missed_tolerance_still_prints_the_bracket() {
    let run = Shell::new().run("wald minimax 'normal(1)' --range -1..1 --tol 1e-17 --json");
    let risk = &serde_json::from_str::<Value>(&run.out).unwrap()["risk"];
    assert_eq!(run.status, Some(3));
    assert!(risk["lower"].as_f64() <= risk["upper"].as_f64() && risk["lower"].as_f64() > Some(0.449));
}

#[test]
fn no_output_replaces_a_file_that_the_call_reads() {
    let shell = with_table("x,n\n7,20\n");
    shell.ok(&format!("{RATES} in.csv --save p.json; wald minimax 'binomial(5)' --save rule.json"));
    let before = [shell.read("p.json"), shell.read("rule.json"), shell.read("in.csv")];
    for wrong in [
        "estimate 'x ~ binomial(n)' in.csv --prior @p.json -o p.json",
        "estimate 'x ~ binomial(n)' in.csv --prior @./p.json --save p.json",
        "estimate 'x ~ binomial(n)' - --prior @p.json --report in.csv < in.csv",
        "risk 'binomial(5)' --rule @rule.json -o rule.json",
        "verify rule.json -o rule.json",
    ] {
        let run = shell.run(&format!("wald {wrong}"));
        assert!(run.status == Some(2) && run.err.contains("a file of its own"), "{wrong}: {}", run.err);
    }
    assert_eq!([shell.read("p.json"), shell.read("rule.json"), shell.read("in.csv")], before);
}

#[test]
fn the_reader_says_what_it_skipped_and_takes_its_options() {
    let shell = Shell::new();
    std::fs::write(shell.path("in.csv"), b"who,x,n\nM\xfcller,7,20\nb,1,5\nc,?,5\nAll,9,30\nSource: us\n").unwrap();
    let call = format!("{RATES} in.csv --missing '?' --encoding cp1252");
    let run = shell.run(&format!("{call} --prefix eb_ | cut -d, -f1,4"));
    assert_eq!(run.out, "who,eb_estimate\nMüller,0.36\nb,0.3\nc,\nAll,\n");
    assert!(run.err.contains("Left out line 5, `All`") && run.err.contains("from line 6"), "{}", run.err);
    let json: Value = serde_json::from_str(&shell.ok(&format!("{call} --json"))).unwrap();
    assert_eq!(json["notes"].as_array().unwrap().len(), 2);
}

#[test]
fn a_refusal_names_the_label_or_the_empty_column() {
    let shell = with_table("who,x,n,m\nAnn,7,20,\nBo,9,5,\nCy,1,5,\n");
    assert!(shell.run(&format!("{RATES} in.csv --label who")).err.contains("line 3 (Bo)"));
    assert!(shell.run("wald estimate 'x ~ binomial(m)' in.csv").err.contains("`m` has no values"));
}
