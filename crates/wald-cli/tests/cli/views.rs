//! Terminals, pictures and reports.

use crate::support::Shell;

/// The words of a picture, which must be well-formed and hold only finite numbers.
fn words(svg: &str) -> String {
    assert!(!svg.contains("NaN") && !svg.contains("inf,") && !svg.contains("\"inf"), "{svg}");
    let document = roxmltree::Document::parse(svg).unwrap();
    document.descendants().filter(|node| node.is_text()).filter_map(|node| node.text()).collect()
}

#[test]
fn each_command_draws_its_picture_and_writes_its_report() {
    let shell = Shell::new();
    for (command, expected) in [
        ("estimate '7 ~ binomial(20)' --prior 'beta(2,3)'", "Prior and posterior"),
        ("estimate '0 ~ poisson' --prior '0.5*point(0) + 0.5*gamma(0.3,1)'", "point masses"),
        ("estimate '3 ~ normal(1)' --prior 'point(2)'", "probability"),
        ("estimate 'deaths ~ poisson(pop/1e5)' examples/counties.csv", "what the prior implies"),
        ("estimate 'deaths ~ poisson(pop/1e5)' examples/counties.csv --view prior", "The learnt prior"),
        ("estimate 'effect ~ normal(se)' examples/tests.csv", "T087"),
        ("estimate 'effect ~ normal(se)' examples/schools.csv", "A new unit"),
        ("estimate 'effect ~ normal(se)' examples/schools.csv --title 'Coaching & tests'", "tests"),
        ("estimate 'effect ~ normal(se)' examples/schools.csv --view posterior", "leading posteriors"),
        ("estimate 'hits ~ binomial(at_bats)' examples/batting.csv --view caterpillar", "hits / at_bats"),
        (
            "estimate 'effect ~ normal(se)' examples/schools.csv --rule mle --range 0.. --view shrinkage",
            "Raw values and estimates",
        ),
        ("estimate '(yes, no, undecided) ~ multinomial' examples/poll.csv", "undecided"),
        ("estimate 'deaths ~ binomial(operations)' examples/hospitals.csv --rank", "where 1 is the highest"),
        ("choose 'clicks ~ binomial(views)' examples/arms.csv", "B: best with chance"),
        ("risk 'binomial(20)' --rule mle --rule '(x+2)/24'", "minimax risk"),
        ("risk poisson --loss relative", "raw"),
        ("minimax 'normal(1)' --range -3..3", "least favourable prior"),
        ("minimax 'normal(2)' --n 10", "limit"),
        ("combine --unbiased 10,2 --precise 12,1 --cov 1", "bias"),
    ] {
        shell.ok(&format!("wald {command} --plot p.svg --report r.html; wald {command} --plot p.png"));
        assert!(words(&shell.read("p.svg")).contains(expected), "{command}");
        assert!(std::fs::read(shell.path("p.png")).unwrap().starts_with(b"\x89PNG"));
        assert!(shell.read("r.html").contains(expected), "{command}");
    }
}

#[test]
fn a_report_is_small_shows_the_extremes_as_text_and_reproduces_itself() {
    let shell = Shell::new();
    let rows: String = (0..100_000).map(|i| format!("unit {i},{}\n", i % 97)).collect();
    shell.write("it's.csv", &format!("<i>name,x\n{rows}<script>\u{1b}[2J&,500\nlowest,-500\n"));
    let screen = shell.ok(r#"wald estimate 'x ~ normal(1)' "it's.csv" --prior 'normal(50,30)' --report r.html"#);
    assert!(screen.contains("... 99,982 more rows ...") && screen.contains("lowest") && !screen.contains('\u{1b}'));

    let page = shell.read("r.html");
    assert!(page.len() < 300_000 && page.contains("&lt;script&gt;") && page.contains("for lowest"));
    assert!(["<script", "<i>", "src=", "href="].iter().all(|markup| !page.contains(markup)));
    let command = page.rsplit("<pre>").next().and_then(|rest| rest.split("</pre>").next()).unwrap();
    shell.ok(&format!("rm r.html; {command}"));
    assert_eq!(shell.read("r.html"), page);
}

#[test]
fn a_wide_table_fits_the_terminal_by_leaving_out_columns_that_are_not_used() {
    let shell = Shell::new();
    let others: String = (0..40).map(|i| format!("other{i},")).collect();
    shell.write("wide.csv", &format!("{others}x\n{others}3\n"));
    let screen = shell.ok("wald estimate 'x ~ normal(1)' wide.csv --prior flat");
    assert!(screen.lines().all(|line| line.len() <= 100), "{screen}");
    assert!(screen.starts_with("other0") && screen.contains("x  estimate") && screen.contains("columns are not shown"));
}

#[test]
fn results_that_do_not_fit_go_on_below_with_their_labels() {
    let screen = Shell::new().ok("wald estimate '(yes, no, undecided) ~ multinomial' examples/poll.csv");
    assert!(screen.lines().all(|line| line.len() <= 100), "{screen}");
    assert!(screen.contains("\n\ndistrict") && screen.contains("upper_undecided"), "{screen}");
}

#[test]
fn a_report_shows_no_folder_and_no_column_that_the_call_does_not_use() {
    let shell = Shell::new();
    shell.ok("mkdir private");
    let rows: String = (0..9).map(|i| format!("k{i},{i}.123456789012,{},secret{i},ward{i}\n", 1 + i % 3)).collect();
    shell.write("private/in.csv", &format!("key,x,se,diagnosis,ward\n{rows}"));
    let call = "wald estimate 'x ~ normal(se)' $PWD/private/in.csv";
    shell.ok(&format!("{call} --save private/p.json; {call} --prior @private/p.json --report=private/r.html"));
    let page = shell.read("private/r.html");
    assert!(["in.csv", "@p.json", ">k3<", "3.1235<"].iter().all(|shown| page.contains(shown)), "{page}");
    assert!(
        ["private", "secret", "diagnosis", "ward", "123456789", "row 1"].iter().all(|hidden| !page.contains(hidden))
    );
    shell.ok(&format!("{call} --label Ward --report r.html"));
    assert!(shell.read("r.html").contains(">ward3<") && !shell.read("r.html").contains(">k3<"));
}

#[test]
fn a_view_that_cannot_be_drawn_is_refused() {
    let shell = Shell::new();
    let call = "wald estimate 'hits ~ binomial(at_bats)' examples/batting.csv";
    for (wrong, cause) in [
        ("--view funnel --plot p.svg", "differ in size"),
        ("--view pie --plot p.svg", "caterpillar"),
        ("--view fit", "--plot"),
        ("--label nobody", "`nobody`"),
    ] {
        let run = shell.run(&format!("{call} {wrong}"));
        assert!(run.status == Some(2) && run.err.contains(cause) && shell.files().is_empty(), "{wrong}: {}", run.err);
    }
}
