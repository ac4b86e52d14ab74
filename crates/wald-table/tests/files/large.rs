use crate::support::*;
use std::sync::{Arc, Mutex};
use wald_table::{Added, Destination, Error};

const ROWS: usize = 1_200_000;

fn text(rows: usize, spell: impl Fn(usize) -> String) -> String {
    (0..rows).map(spell).collect()
}

#[test]
fn batches_and_output_do_not_depend_on_threads_or_on_known_columns() {
    let sample = Sample::new(format!("x,g\r\n{}", text(ROWS, |row| format!("{},g{}\r\n", row % 10, row / 100_000))));
    let spell = |row| format!("{0},g{1},{0}.5\n", row % 10, row / 100_000);
    let expected = format!("x,g,more\n{}", text(ROWS, spell));
    let run = |threads, read_first: bool| {
        let table = sample.open("x $g").unwrap();
        let (known, mut batches) = (read_first.then(|| table.read().unwrap()), Vec::new());
        let to = Destination::File(sample.path("out.csv"));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let written = pool.install(|| {
            table.write(&to, &["more".into()], known.as_ref(), |batch| {
                let wald_table::Column::Labels { codes, .. } = &batch.columns[1] else { panic!("labels") };
                assert!(codes.iter().zip(batch.first_row..).all(|(&code, row)| code as usize == row / 100_000));
                batches.push((batch.first_row, batch.rows));
                let index = numbers(batch, 0).iter().map(|&x| x as u32).collect();
                Ok::<_, Error>(Added {
                    columns: vec![(0..10).map(|x| f64::from(x) + 0.5).collect()],
                    index: Some(index),
                })
            })
        });
        written.unwrap();
        assert!(std::fs::read(sample.path("out.csv")).unwrap() == expected.as_bytes());
        assert_eq!(table.cells(&[ROWS - 1]).unwrap(), [["9", "g11"]]);
        batches
    };
    let batches = run(1, false);
    assert_eq!(batches.len(), 2);
    assert_eq!(run(5, false), batches);
    assert_eq!(run(3, true), batches);
}

#[test]
fn the_first_of_many_bad_cells_is_named() {
    let rows = text(200_000, |row| if row < 150_000 { "\"a\nb\",1\n".into() } else { format!("c,bad{row}\n") });
    assert_refused(Sample::new(format!("id,x\n{rows}")).read("x"), &["line 300002", "`bad150000`"]);
}

#[test]
fn progress_climbs_to_one() {
    let mut table = Sample::new(format!("x\n{}", "12345\n".repeat(100_000))).open("x").unwrap();
    let shares = Arc::new(Mutex::new(Vec::new()));
    let seen = shares.clone();
    table.on_progress(move |share| seen.lock().unwrap().push(share));
    table.read().unwrap();
    let shares = shares.lock().unwrap();
    assert!(shares.len() > 2 && shares.is_sorted() && shares.last() == Some(&1.0));
}

#[test]
fn a_file_that_changes_between_passes_is_refused() {
    for later in ["x\n1\n", "x\n1\n2\n3\n"] {
        let sample = Sample::new("x\n10\n20\n");
        let table = sample.open("x").unwrap();
        let known = table.read().unwrap();
        std::fs::write(&sample.input, later).unwrap();
        let to = Destination::File(sample.path("out.csv"));
        assert_refused(table.write(&to, &["half".into()], Some(&known), halve), &["changed"]);
    }
}
