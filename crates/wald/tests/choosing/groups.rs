//! The two-level prior: against dense sums, and against the truth of simulated tables.

use crate::calls::{Faults, column, estimate, estimate_with, number, options};
use crate::simulated::*;
use crate::support::{Random, assert_close};
use serde_json::{Value, json};
use wald::{Column, Frame, Monitor};

#[test]
fn posteriors_and_choices_match_dense_sums() {
    let mut faults = Faults::default();
    for line in include_str!("reference.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let [x, size] = ["x", "size"].map(|name| case[name].as_array().unwrap().iter().map(number).collect::<Vec<_>>());
        let (model, formula) = match case["model"].as_str().unwrap() {
            "student" => ("normal", "x ~ student(size, 4)".to_string()),
            model => (model, format!("x ~ {model}(size)")),
        };
        let saved = json!({"format": 2, "model": model, "prior": {"family": "groups", "strata": case["strata"]}});
        let arms: Vec<f64> = (0..x.len()).map(|arm| arm as f64).collect();
        let result =
            choose_with(&formula, &[("x", &x), ("size", &size), ("arm", &arms)], &under(&saved, "--control arm=0"));
        for (got, expected) in result.unwrap()["rows"].as_array().unwrap().iter().zip(case["rows"].as_array().unwrap())
        {
            let sd = |stem: &str| {
                (number(&expected[format!("{stem}upper")]) - number(&expected[format!("{stem}lower")])) / 4.0
            };
            for (name, value) in expected.as_object().unwrap() {
                let tolerance = match name.strip_suffix("lower").or(name.strip_suffix("upper")) {
                    // The reference's own grid is coarse for an arm of 300,000 trials.
                    Some("") if number(&expected["posterior_sd"]) < 5e-4 => 1e-2 * sd(""),
                    Some(stem) => 2e-3 * sd(stem),
                    None if name.starts_with("p_") => 5e-5,
                    None => 3e-4 * sd(""),
                };
                let error = (number(&got[name]) - number(value)).abs();
                faults.check(error < tolerance, || format!("{formula} {x:?}: {name} is {}, not {value}", got[name]));
            }
        }
    }
}

#[test]
fn the_spreads_are_found_and_the_chosen_arm_is_best_as_often_as_is_said() {
    let mut random = Random(2);
    for (model, row) in [("normal", normal_row as fn(&mut Random, f64) -> _), ("poisson", poisson_row)] {
        let table = Archive::new(&mut random, [1200, 3], [0.8, 0.4], row);
        let result = choose(&format!("x ~ {model}(size)"), &table.columns(), "--group group");
        assert_close(number(&result["groups"]["between"]["estimate"]), 0.8, 0.08);
        assert_close(number(&result["groups"]["within"]["estimate"]), 0.4, 0.15);
        assert_close(coverage(&result, ["lower", "upper"], &table.theta), 0.95, 0.02);
        let costs = table.theta.chunks(3).zip(result["rows"].as_array().unwrap().chunks(3)).map(|(theta, arms)| {
            theta[0].max(theta[1]).max(theta[2]) - theta[arms.iter().position(|arm| arm["chosen"] == true).unwrap()]
        });
        let said = &result["choice"]["mean"];
        assert_close(mean(costs.clone().map(|cost| f64::from(cost == 0.0))), number(&said["p_best"]), 0.08);
        assert_close(mean(costs), number(&said["expected_loss"]), 0.2);
    }
}

#[test]
fn intervals_cover_when_groups_are_few() {
    let mut random = Random(3);
    for within in [0.1, 0.5, 2.0] {
        let covered = mean((0..60).map(|_| {
            let table = Archive::new(&mut random, [5, 3], [1.0, within], normal_row);
            coverage(&estimate("x ~ normal(size)", &table.columns(), "--group group"), ["lower", "upper"], &table.theta)
        }));
        assert!((0.91..0.995).contains(&covered), "{covered} with a spread of {within}");
    }
}

#[test]
fn a_table_of_zeros_gets_plausible_spreads() {
    let table = [("x", &[0.0; 12][..]), ("group", &[0.0, 1.0].repeat(6))];
    let result = estimate("x ~ binomial(1000)", &table, "--group group");
    assert!(number(&result["groups"]["within"]["upper"]) < 8.0, "{}", result["groups"]);
    // No events in 12,000 trials leave rates of about one in that many.
    assert!((1e-5..3e-3).contains(&column(&result, "upper")[0]));
}

#[test]
fn covariates_of_units_and_of_whole_groups_are_fitted_and_saved() {
    let mut random = Random(4);
    let mut table = Archive::new(&mut random, [300, 4], [0.5, 0.2], normal_row);
    let of_group: Vec<f64> = table.group.iter().map(|group| (0.7 * group).sin()).collect();
    for (i, x) in table.x.iter_mut().enumerate() {
        *x += 2.0 * of_group[i] + 0.5 * f64::from(table.arm[i] == 3.0);
    }
    let columns = [table.columns(), vec![("z", &of_group)]].concat();
    let plan = options("--group group --covariates z + factor(arm)").unwrap();
    let (fit, rows) = wald::estimate("x ~ normal(size)", &columns, &plan).unwrap();
    let (head, saved) = (fit.head(&rows.tally), fit.saved().unwrap());
    let terms = &head["prior"]["covariates"]["terms"];
    assert_close(number(&terms[0]["coefficients"][0]), 2.0, 0.08);
    assert_close(number(&terms[0]["standard_errors"][0]), 0.05, 0.25);
    assert_close(number(&terms[1]["coefficients"][3]) - number(&terms[1]["coefficients"][0]), 0.5, 0.35);
    assert_close(number(&head["groups"]["between"]["estimate"]), 0.5, 0.2);
    let again = estimate_with("x ~ normal(size)", &columns, &under(&saved, "")).unwrap();
    assert_eq!((column(&again, "upper"), &saved["format"]), (rows.column("upper").unwrap(), &json!(2)));
}

#[test]
fn a_saved_prior_gives_a_new_test_what_it_gave_that_test_in_the_archive() {
    let table = Archive::new(&mut Random(5), [30, 3], [0.8, 0.3], poisson_row);
    let (fit, rows) = wald::choose("x ~ poisson(size)", &table.columns(), &options("--group group").unwrap()).unwrap();
    let alone = [("x", &table.x[..3]), ("size", &table.size[..3])];
    let new = choose_with("x ~ poisson(size)", &alone, &under(&fit.saved().unwrap(), "")).unwrap();
    assert_eq!(column(&new, "p_best"), rows.column("p_best").unwrap()[..3]);
}

#[test]
fn raw_rows_in_tests_have_their_variances_learnt() {
    let mut random = Random(6);
    let arms = Archive::new(&mut random, [40, 2], [2.0, 0.7], |_, theta| [10.0 + theta, 0.0, 0.0]);
    let repeated = |column: &[f64]| column.iter().flat_map(|value| [*value; 12]).collect::<Vec<f64>>();
    let y: Vec<f64> = repeated(&arms.theta).iter().map(|theta| theta + 2.0 * random.normal()).collect();
    let table = [("y", &y[..]), ("group", &repeated(&arms.group)), ("arm", &repeated(&arms.arm))];
    let result = choose("y ~ normal", &table, "--group group --pool-by arm");
    assert_eq!(result["choice"]["tests"]["decided"], 40);
    assert_close(number(&result["variances"]["sd"]), 2.0, 0.1);
    assert!(coverage(&result, ["lower", "upper"], &arms.theta) > 0.88);
}

/// A count that is hidden in a range that holds all its mass says nothing, as one with no exposure does.
#[test]
fn a_hidden_count_is_the_sum_of_its_values() {
    use wald::groups::{GroupPosteriors, GroupPrior, GroupedRows, Partition, Stratum};
    use wald::{Interval, Posteriors, incomplete::HiddenCounts, learn::ConjugateForm, posterior::Sample};
    for form in [ConjugateForm::Poisson, ConjugateForm::Binomial] {
        let prior =
            GroupPrior::new(form, vec![Stratum { weight: 1.0, centre: -1.0, between: 0.5, within: 0.4 }]).unwrap();
        let all = HiddenCounts { intervals: vec![Interval::new(0.0, 150.0)], of_row: vec![0, 1], listed: None };
        let [hidden, empty] = [(9.0, Some(&all)), (0.0, None)].map(|(size, hidden)| {
            let sample = Sample { x: vec![7.0, 0.5 * size], size: vec![12.0, size] };
            let rows = GroupedRows { form, sample: &sample, df: None, hidden };
            let posteriors = GroupPosteriors::new(&prior, rows, &Partition::new(vec![0, 0]), None).unwrap();
            [0, 1].map(|unit| <[f64; 2]>::from(posteriors.of(unit).unwrap().unwrap().moments()))
        });
        hidden.as_flattened().iter().zip(empty.as_flattened()).for_each(|(got, want)| assert_close(*got, *want, 1e-4));
    }
}

/// With one stratum, the arms of a group are jointly normal. `--where` must keep what they share.
#[test]
fn draws_are_joint_within_a_group_and_independent_between_groups() {
    let columns = [[0.0; 4], [1.0; 4], [1.0, 1.0, 2.0, 3.0]];
    let plan = under(&normal_prior(2.0, 0.5), "--group group --where group < 3");
    let plan = wald::Estimate::new("x ~ normal(se)", &plan).unwrap();
    let place = |need: &wald::Need| ["x", "se", "group"].iter().position(|name| *name == need.name).unwrap();
    let frame =
        Frame { rows: 4, columns: plan.needs().iter().map(|need| Column::Numbers(&columns[place(need)])).collect() };
    let fit = plan.fit(&frame).unwrap();
    let draw = |seed| {
        fit.with_posteriors(&frame, |all| wald::compare::sample(all, 40_000, seed, &Monitor::default())).unwrap()
    };
    let draws = draw(7);
    let units: Vec<&[f64]> = draws.chunks(40_000).collect();
    let covariance = |a: usize, b: usize| mean(units[a].iter().zip(units[b]).map(|(a, b)| a * b));
    // Each arm takes 4/5 of its group's level, whose posterior variance is 1/(1/4 + 2/1.25).
    assert_close(covariance(0, 1), 0.64 / 1.85, 0.04);
    assert_close(covariance(0, 0), 0.64 / 1.85 + 0.2, 0.03);
    assert!(covariance(0, 2).abs() < 0.015 && units[3][0].is_nan());
    assert!(draws[..100] == draw(7)[..100] && draws[0] != draw(8)[0]);
}

#[test]
fn draws_of_counts_are_best_as_often_as_quadrature_says() {
    let table = [("x", &[0.0, 2.0, 30.0][..]), ("n", &[3.0, 9.0, 200.0])];
    for formula in ["x ~ binomial(n)", "x ~ poisson(n)"] {
        let (fit, rows) = wald::choose(formula, &table, &Default::default()).unwrap();
        let frame = Frame { rows: 3, columns: table.iter().map(|column| Column::Numbers(column.1)).collect() };
        let draws =
            fit.with_posteriors(&frame, |all| wald::compare::sample(all, 50_000, 1, &Monitor::default())).unwrap();
        let first = mean((0..50_000).map(|i| f64::from(draws[i] > draws[50_000 + i].max(draws[100_000 + i]))));
        assert_close(first, rows.column("p_best").unwrap()[0], 0.04);
    }
}
