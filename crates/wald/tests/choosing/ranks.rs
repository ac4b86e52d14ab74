//! Ranks, against sums over pairs, symmetry and the truth of simulated tables.

use crate::calls::{column, estimate, estimate_with};
use crate::simulated::*;
use crate::support::{Random, assert_close};
use wald::numeric::special::normal_below;

/// A unit's expected rank is ½ plus the sum of every unit's chance of being above it.
#[test]
fn expected_ranks_are_sums_over_pairs_in_short_and_long_tables() {
    let mut random = Random(1);
    for (units, tolerance) in [(150, 1e-8), (1500, 2e-3)] {
        let se: Vec<f64> = (0..units).map(|_| 10f64.powf(random.between(-3.0, 1.0))).collect();
        let x: Vec<f64> = se.iter().map(|se| se.hypot(1.0) * random.normal()).collect();
        let result = estimate("x ~ normal(se)", &[("x", &x), ("se", &se)], "--prior normal(0, 1) --rank --top 0.1");
        let (means, sds) = (column(&result, "estimate"), column(&result, "posterior_sd"));
        for (i, rank) in column(&result, "rank").into_iter().enumerate().step_by(7) {
            let above: f64 = (0..units).map(|j| normal_below((means[j] - means[i]) / sds[i].hypot(sds[j]))).sum();
            assert!((rank - 0.5 - above).abs() < tolerance, "{rank}, not {}", 0.5 + above);
        }
        assert_close(column(&result, "p_top").iter().sum(), 0.1 * units as f64, tolerance);
    }
}

/// One more unit, far below the rest, takes a table past the exact method and changes no other's rank.
#[test]
fn the_long_method_agrees_with_the_exact_one() {
    let mut random = Random(2);
    for (grouped, size) in [(false, [600, 1]), (true, [20, 10])] {
        let mut table = Archive::new(&mut random, size, [1.0, 0.5], normal_row);
        let options = match grouped {
            true => under(&normal_prior(1.0, 0.5), "--group group --rank --top 20"),
            false => crate::calls::options("--prior 0.5*normal(0, 1) + 0.5*normal(1, 2) --rank --top 20").unwrap(),
        };
        let exact = estimate_with("x ~ normal(size)", &table.columns(), &options).unwrap();
        for (column, value) in
            [(&mut table.group, -1.0), (&mut table.arm, 0.0), (&mut table.x, -30.0), (&mut table.size, 0.1)]
        {
            column.push(value);
        }
        let long = estimate_with("x ~ normal(size)", &table.columns(), &options).unwrap();
        assert!(exact["ranking"]["exact"] == true && long["ranking"]["exact"] == false);
        let p_top = if grouped { 1e-2 } else { 1e-3 };
        for (name, tolerance) in [("rank", 0.01), ("rank_lower", 1.0), ("rank_upper", 1.0), ("p_top", p_top)] {
            let errors = column(&exact, name).into_iter().zip(column(&long, name)).map(|(a, b)| (a - b).abs());
            let worst = errors.fold(0.0, f64::max);
            assert!(worst <= tolerance, "{name} is off by {worst}");
        }
    }
}

/// Units that are alike have every rank with the same chance, whether or not they tie.
#[test]
fn ties_at_atoms_leave_equal_units_uniform() {
    for units in [81, 2001] {
        for prior in ["point(0.3)", "0.7*point(0) + 0.3*beta(2, 5)", "beta(0.05, 3)"] {
            let (zeros, count) = (vec![0.0; units], units as f64);
            let result =
                estimate("x ~ binomial(2)", &[("x", &zeros)], &format!("--prior {prior} --rank --top 8 --lowest"));
            assert_close(column(&result, "rank")[5], 0.5 * (count + 1.0), 1e-5);
            assert_close(column(&result, "p_top")[5], 8.0 / count, 2e-3);
            assert_eq!(column(&result, "rank_lower")[5], (0.025 * count).ceil(), "{prior}");
            assert_eq!(column(&result, "rank_upper")[5], (0.975 * count).ceil(), "{prior}");
        }
    }
}

/// By symmetry each rank has the same chance, however the units depend on one another.
#[test]
fn units_in_groups_that_are_alike_have_uniform_ranks() {
    let group: Vec<f64> = (0..30).map(|unit| f64::from(unit % 2)).collect();
    let table = [("x", &[0.0; 30][..]), ("group", &group)];
    let result =
        estimate_with("x ~ normal(5)", &table, &under(&normal_prior(1.0, 0.3), "--group group --rank --top 3"))
            .unwrap();
    assert_close(column(&result, "p_top")[0], 0.1, 1e-3);
    assert_close(column(&result, "rank")[0], 15.5, 1e-4);
}

#[test]
fn intervals_cover_and_selection_keeps_its_rate_in_groups() {
    let table = Archive::new(&mut Random(3), [100, 25], [0.4, 0.2], poisson_row);
    let result = estimate("x ~ poisson(size)", &table.columns(), "--group group --rank --top 0.2 --fdr 0.2");
    let above = |own: &f64| table.theta.iter().filter(|other| *other >= own).count() as f64;
    let ranks: Vec<f64> = table.theta.iter().map(above).collect();
    assert_close(coverage(&result, ["rank_lower", "rank_upper"], &ranks), 0.95, 0.02);
    let selected = ranks.iter().enumerate().filter(|(unit, _)| result["rows"][unit]["selected"] == true);
    assert_close(mean(selected.map(|(_, rank)| f64::from(*rank > 500.0))), 0.2, 0.3);
}

#[test]
fn the_top_alone_names_no_leader() {
    let result = estimate("x ~ normal(1)", &[("x", &[0.0, 1.0, 3.0])], "--top 1");
    assert!(result["ranking"]["leader"].is_null() && result["rows"][0].get("rank").is_none());
}

#[test]
fn each_value_of_by_is_a_league_of_its_own() {
    let table = Archive::new(&mut Random(4), [3, 9], [5.0, 1.0], normal_row);
    let ranks = column(&estimate("x ~ normal(size)", &table.columns(), "--by group --rank"), "rank");
    ranks.chunks(9).for_each(|league| assert_close(league.iter().sum(), 45.0, 1e-8));
}
