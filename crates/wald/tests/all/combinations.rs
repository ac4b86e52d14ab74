//! Options drawn at random, on tables at the edges of what is legal. The outcome is sound rows or a clear refusal.
//!
//! These are quick and seeded. Set `WALD_SWEEP` to a number to run that many times as many calls.

use crate::calls::{Faults, number, options};
use crate::support::Random;
use serde_json::Value;
use wald::Cause;

/// Each formula with its own options, and a value that its θ is near.
const FORMULAS: [(&str, &str, &str); 8] = [
    ("x ~ normal(se)", "", "0"),
    ("x ~ student(se, df=4)", "", "0"),
    ("x ~ laplace(se)", "--prior normal(0, 1)", "0"),
    ("x ~ normal", "--pool-by group --weights size", "0"),
    ("(x, y) ~ normal(se, se)", "--corr 0.5 --target x - y", "0"),
    ("k ~ binomial(size)", "", "0.1"),
    ("k ~ poisson(size)", "", "0.1"),
    ("k + 1 ~ poisson(size)", "--truncated 1..", "0.1"),
];
const OPTIONS: [&str; 14] = [
    "--group group",
    "--by group",
    "--rank",
    "--top 0.2",
    "--top 1 --fdr 0.2 --lowest",
    "--null # --fdr 0.1",
    "--above # --fdr 0.1",
    "--below # + y",
    "--covariates y",
    "--covariates 1",
    "--where if(group > 0, y, 1) >= 0 or k != 2",
    "--loss absolute",
    "--level 0.999",
    "--action ship=max(#-theta, 0) --action hold=max(theta-#, 0)",
];
const COLUMNS: [&str; 6] = ["x", "y", "se", "k", "size", "group"];

/// Few rows or many, in any unit, with sizes that span up to five decades, and true values that may not vary.
fn table(random: &mut Random) -> [Vec<f64>; 6] {
    let (unit, spread) = (random.pick(&[1.0, 1.0, 1e-9, 1e40]), random.pick(&[0.0, 0.01, 1.0, 1.0, 100.0]));
    let (decades, groups) = (random.pick(&[0.0, 1.0, 5.0]), random.pick(&[1.0, 2.0, 6.0]));
    let mut columns: [Vec<f64>; 6] = Default::default();
    for _ in 0..random.pick(&[1, 2, 3, 5, 12, 12, 40]) {
        let (size, z) = (10f64.powf(1.0 + decades * random.uniform()).ceil(), spread * random.normal());
        let (se, mean) = (unit / size.sqrt(), size / (1.0 + (2.0 - z).exp()));
        let count = (mean + mean.sqrt() * random.normal()).round().clamp(0.0, size);
        let [x, y] = [(); 2].map(|()| if random.uniform() < 0.03 { f64::NAN } else { unit * z + se * random.normal() });
        let row = [x, y, se, count, size, (groups * random.uniform()).floor()];
        columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }
    columns
}

/// Chances lie in 0..1, intervals are in order, and no loss is negative. A value may be missing.
fn is_sound(row: &Value) -> bool {
    row.as_object().unwrap().iter().all(|(name, value)| {
        let (value, is_chance) = (number(value), name.starts_with("p_") || name.starts_with("lf"));
        let upper = name.strip_suffix("lower").map_or(f64::NAN, |stem| number(&row[format!("{stem}upper")]));
        !(value > upper || is_chance && value > 1.0 || (is_chance || name == "expected_loss") && value < 0.0)
    })
}

/// Runs the calls that `draw` gives, as a formula and its options, and gives the share that were answered.
fn answered(calls: usize, seed: u64, draw: impl Fn(&mut Random) -> (String, String)) -> f64 {
    let calls = calls * std::env::var("WALD_SWEEP").map_or(1, |times| times.parse().unwrap());
    let (mut random, mut faults, mut answers) = (Random(seed), Faults::default(), 0);
    for _ in 0..calls {
        let ((formula, text), columns) = (draw(&mut random), table(&mut random));
        let table: Vec<(&str, &[f64])> = COLUMNS.into_iter().zip(columns.iter().map(Vec::as_slice)).collect();
        let command = random.pick(&[wald::estimate, wald::estimate, wald::choose]);
        let call = || format!("{formula} {text} on {table:?}");
        match options(&text).and_then(|options| command(&formula, &table, &options)) {
            Err(error) => {
                let clear = error.cause != Cause::Inconsistent && !error.message.contains("NaN");
                faults.check(clear, || format!("{}: {error}", call()));
            }
            Ok((fit, rows)) => {
                let result = serde_json::to_value(fit.to_json(&rows)).unwrap();
                let sound = result["rows"].as_array().unwrap().iter().all(is_sound);
                faults
                    .check(sound && !result["summary"].to_string().contains("NaN"), || format!("{}: {result}", call()));
                answers += 1;
            }
        }
    }
    f64::from(answers) / calls as f64
}

#[test]
fn any_two_options_give_sound_rows_or_a_clear_refusal() {
    let share = answered(250, 31, |random| {
        let (formula, own, near) = random.pick(&FORMULAS);
        let text = [own, random.pick(&OPTIONS), random.pick(&[&OPTIONS[..], &[""; 14]].concat())].join(" ");
        (formula.into(), text.replace('#', near).split_whitespace().collect::<Vec<_>>().join(" "))
    });
    assert!(share > 0.3, "only {share} of the calls were answered");
}

#[test]
fn damaged_tests_actions_and_ranges_are_read_or_refused() {
    let texts = [
        "--where if(group > 0, y, 1) >= 0 or k != 2 and `size` < 1e3",
        "--action ship=max(0.1-theta, 0)*size --action hold=theta > 0.1",
        "--holdout k ~ poisson(size*2)",
        "--censored few=0..9 --truncated 0..",
        "--pool-by group, size",
        "--group group --control k=1",
        "--above round(y) + floor(se)",
    ];
    let pieces =
        ["", "(", ")", ",", "=", "==", "<", "!", "..", "~", "`", "\"", " or ", "if(", "e999", "-", "é", "theta"];
    let share = answered(600, 32, |random| {
        let mut text = random.pick(&texts).to_string();
        let start = random.between(text.find(' ').unwrap() as f64 + 1.0, text.len() as f64) as usize;
        text.replace_range(start..text.len().min(start + random.pick(&[0, 1, 3])), random.pick(&pieces));
        ("k ~ poisson(size)".into(), text + " --prior gamma(1, 10)")
    });
    assert!(share > 0.01, "only {share} of the calls were answered");
}
