//! Learnt priors, against the truth of simulated tables.

use crate::calls::{Faults, number, options, with_saved};
use crate::simulated::{Design, Shape, Simulated};
use crate::support::{Random, assert_close};
use wald::Rows;

fn of_metric(rows: &Rows, name: &str, j: usize) -> Vec<f64> {
    rows.column(&format!("{name}_m{j}")).unwrap()
}

/// Over several tables: the squared error against that of a column at a time, and the coverage of every cell.
fn score(design: Design, tables: usize) -> (f64, f64) {
    let (mut random, [mut joint, mut alone, mut covered, mut cells]) = (Random(11), [0.0; 4]);
    for table in (0..tables).map(|_| design.simulate(&mut random)) {
        let (_, rows) = table.estimate(&format!("--corr {}", design.corr));
        for (j, theta) in table.theta.iter().enumerate() {
            let ([estimate, lower, upper], own) =
                (["estimate", "lower", "upper"].map(|name| of_metric(&rows, name, j)), table.alone(j));
            for i in 0..design.rows {
                if !table.x[j][i].is_nan() {
                    joint += (estimate[i] - theta[i]).powi(2);
                    alone += (own[i] - theta[i]).powi(2);
                }
                covered += f64::from(lower[i] <= theta[i] && theta[i] <= upper[i]);
                cells += 1.0;
            }
        }
    }
    (joint / alone, covered / cells)
}

#[test]
fn intervals_cover_and_little_is_lost_with_few_rows_or_unrelated_metrics() {
    let designs = [
        (Design::new(Shape::Normal(0.0), 50, 2), 40, 1.05),
        (Design::new(Shape::Normal(0.0), 50, 20), 4, 1.05),
        (Design::new(Shape::Normal(0.5), 10, 3), 40, 1.05),
        (Design { corr: 0.6, missing: 0.2, ..Design::new(Shape::Normal(0.6), 50, 5) }, 15, 1.05),
        (Design::new(Shape::SparseApart, 300, 6), 3, 1.05),
        (Design::new(Shape::HeavyApart, 300, 4), 3, 1.05),
        (Design { noise: 0.5, ..Design::new(Shape::HeavyApart, 60, 12) }, 5, 1.05),
        (Design::new(Shape::SparseTogether, 200, 5), 3, 0.8),
        (Design { missing: 0.2, ..Design::new(Shape::Clusters, 500, 4) }, 1, 0.8),
        (Design { corr: 0.3, ..Design::new(Shape::Curve, 500, 5) }, 1, 0.7),
    ];
    let mut faults = Faults::default();
    for (design, tables, most) in designs {
        let (ratio, coverage) = score(design, tables);
        faults.check(ratio <= most && coverage >= 0.93, || {
            format!("{design:?}: {ratio} of the error, covering {coverage}")
        });
    }
}

#[test]
fn the_summary_gives_the_true_correlation_and_savings() {
    let table = Design { corr: 0.2, ..Design::new(Shape::Normal(0.7), 8000, 3) }.simulate(&mut Random(2));
    let (fit, rows) = table.estimate("--corr 0.2");
    let head = fit.head(&rows.tally);
    assert!((number(&head["correlation"][0][2]) - 0.7).abs() < 0.04, "{}", head["correlation"]);
    let error = |estimates: &[f64]| estimates.iter().zip(&table.theta[1]).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
    let joint = error(&of_metric(&rows, "estimate", 1));
    for (name, before) in [("error_saved", error(&table.x[1])), ("saved_by_joining", error(&table.alone(1)))] {
        let claimed = number(&head["metrics"][1][name]);
        assert!(
            (claimed - (1.0 - joint / before)).abs() < 0.025,
            "{name}: {claimed}, against {}",
            1.0 - joint / before
        );
    }
}

/// A table on which the hedge has part of the posteriors.
fn hedged() -> Simulated {
    Design { corr: 0.4, missing: 0.1, ..Design::new(Shape::SparseApart, 300, 3) }.simulate(&mut Random(5))
}

#[test]
fn a_saved_prior_gives_the_same_rows_and_a_target_is_linear() {
    let table = hedged();
    let (fit, rows) = table.estimate("--corr 0.4 --above 0");
    let saved = fit.saved().unwrap();
    assert!(saved["format"] == 2 && saved["prior"]["hedge"].is_object());
    let again = |more: &str| {
        table
            .estimate_with(&with_saved(options(&format!("--corr 0.4 --prior @p {more}")).unwrap(), saved.to_string()))
            .1
    };
    for (first, second) in rows.columns.iter().flatten().zip(again("--above 0").columns.iter().flatten()) {
        assert!((first - second).abs() < 1e-10, "{first}, then {second}");
    }
    let [a, b] = [0, 2].map(|j| of_metric(&rows, "estimate", j));
    for (i, target) in again("--target 3*m0 - m2 + 1").column("estimate").unwrap().into_iter().enumerate() {
        assert!((target - (3.0 * a[i] - b[i] + 1.0)).abs() < 1e-10);
    }
}

#[test]
fn results_move_with_each_metrics_units() {
    let (table, mut moved) = (hedged(), hedged());
    let changes = [(2f64.powi(-200), 0.0), (1.0, 1e4), (2f64.powi(200), 0.0)];
    for (j, (scale, shift)) in changes.into_iter().enumerate() {
        moved.x[j].iter_mut().for_each(|x| *x = *x * scale + shift);
        moved.se[j].iter_mut().for_each(|se| *se *= scale);
    }
    let [before, after] = [table, moved].map(|table| table.estimate("--corr 0.4").1);
    for (j, (scale, shift)) in changes.into_iter().enumerate() {
        for (before, after) in of_metric(&before, "upper", j).into_iter().zip(of_metric(&after, "upper", j)) {
            assert!((before - (after - shift) / scale).abs() < 1e-3, "metric {j}: {before}, then {after}");
        }
    }
}

#[test]
fn a_gross_outlier_keeps_its_value_and_harms_no_other_row() {
    let mut table = Design::new(Shape::Normal(0.7), 500, 3).simulate(&mut Random(3));
    let error = |table: &Simulated| {
        let estimates = of_metric(&table.estimate("--corr 0").1, "estimate", 0);
        (estimates[0], (1..500).map(|i| (estimates[i] - table.theta[0][i]).powi(2)).sum::<f64>())
    };
    let (_, clean) = error(&table);
    (table.x[0][0], table.x[1][0]) = (1e7, -3e6);
    let (outlier, others) = error(&table);
    assert_close(outlier, 1e7, 1e-6);
    assert!(others < 1.05 * clean, "{others}, against {clean}");
}

#[test]
fn units_that_are_exactly_on_the_threshold_do_not_raise_the_false_discovery_rate() {
    let mut random = Random(8);
    for (shape, rows, tables) in
        [(Shape::SparseTogether, 3000, 3), (Shape::SparseApart, 3000, 3), (Shape::SparseApart, 150, 30)]
    {
        let [mut wrong, mut selected, mut expected, mut real] = [0.0; 4];
        for table in (0..tables).map(|_| Design::new(shape, rows, 3).simulate(&mut random)) {
            let results = table.estimate("--corr 0 --target m0 + m1 --above 0 --fdr 0.1").1;
            let [chosen, chances] = ["selected", "p_above"].map(|name| results.column(name).unwrap());
            for i in 0..rows {
                let is_above = f64::from(table.theta[0][i] + table.theta[1][i] > 0.0);
                (wrong, selected) = (wrong + chosen[i] * (1.0 - is_above), selected + chosen[i]);
                (expected, real) = (expected + chances[i], real + is_above);
            }
        }
        assert!(selected > 0.3 * real && wrong / selected < 0.125, "{shape:?} {rows}: {wrong} of {selected}");
        assert!((0.75..1.15).contains(&(expected / real)), "{shape:?} {rows}: {expected} expected of {real}");
    }
}

#[test]
fn a_targets_rank_intervals_cover_the_true_ranks() {
    let table = Design::new(Shape::Normal(0.5), 300, 3).simulate(&mut Random(4));
    let (_, rows) = table.estimate("--corr 0 --target m0 - m1 --rank");
    let [lower, upper] = ["rank_lower", "rank_upper"].map(|name| rows.column(name).unwrap());
    let target = |i: usize| table.theta[0][i] - table.theta[1][i];
    let rank = |i: usize| (0..300).filter(|&other| target(other) >= target(i)).count() as f64;
    let covered = (0..300).filter(|&i| (lower[i]..=upper[i]).contains(&rank(i))).count();
    assert!(covered >= 273, "{covered} of 300");
}
