use crate::support::*;

/// A column `x` beside a column `id`.
fn column(separator: char, cells: &[&str]) -> Sample {
    Sample::new(cells.iter().fold(format!("id{separator}x\n"), |text, cell| format!("{text}a{separator}\"{cell}\"\n")))
}

#[test]
fn numbers_are_read_as_they_were_meant() {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    let cases: [(char, &str, &[&str], &[f64]); 16] = [
        (
            ',',
            "x",
            &["1e-3", "+2", "−.5", " 7. ", "0.1234567890123456789"],
            &[1e-3, 2.0, -0.5, 7.0, 0.12345678901234568],
        ),
        (',', "x", &["", "NA", "NaN", "#N/A", "Inf", "-inf", "Infinity"], &[nan, nan, nan, nan, inf, -inf, inf]),
        (',', "x", &["1,198", "0.5"], &[1198.0, 0.5]),
        (',', "x", &["1,198", "0,5"], &[1.198, 0.5]),
        (',', "x", &["1,198", "1,234,567", "12,34,567"], &[1198.0, 1234567.0, 1234567.0]),
        (',', "x", &[".", "NULL", "\\N", "None", "<NA>"], &[nan; 5]),
        (',', "#x", &["TRUE", "false", "True"], &[1.0, 0.0, 1.0]),
        (';', "x", &["27,2 %", "-1.200,50 €"], &[0.272, -1200.5]),
        (',', "x", &["1.198"], &[1.198]),
        (',', "#x", &["1,198"], &[1198.0]),
        (',', "#x", &["12.000"], &[12.0]),
        (';', "#x", &["1.198", "3"], &[1198.0, 3.0]),
        (';', "#x", &["12,000", "0,000"], &[12.0, 0.0]),
        (';', "x", &["1.198", "1.234,5", "1,5e3"], &[1198.0, 1234.5, 1500.0]),
        (';', "x", &["1\u{a0}234,5", "1 000"], &[1234.5, 1000.0]),
        (';', "x", &["1'234.5"], &[1234.5]),
    ];
    for (separator, spec, cells, expected) in cases {
        assert_same(numbers(&column(separator, cells).read(spec).unwrap(), 0), expected);
    }
}

#[test]
fn what_is_not_a_number_is_refused() {
    for cell in ["1e999", "--1", "1,2,3", "1 2", "0x10", "12%%", "$$1", "(3)", "1e", "..", "#DIV/0!", "1,5"] {
        assert_refused(column(',', &["0.5", cell]).read("x"), &["line 3", cell]);
    }
}

#[test]
fn an_ambiguous_number_needs_the_option() {
    assert_refused(column(';', &["1.198"]).read("x"), &["ambiguous"]);
    assert_refused(column('\t', &["3", "1.210"]).read("#x"), &["ambiguous", "1210"]);
    let mut sample = column(',', &["3", "1,198"]);
    assert_refused(sample.read("x"), &["line 3", "`1,198`", "--decimal", "1198", "1.198"]);
    for (mark, expected) in [('.', 1198.0), (',', 1.198)] {
        sample.options.decimal = Some(mark);
        assert_eq!(numbers(&sample.read("x").unwrap(), 0), [3.0, expected]);
    }
    sample.options.decimal = Some(';');
    assert_refused(sample.open("x"), &["--decimal"]);
}

#[test]
fn a_number_far_below_settles_the_mark() {
    let sample = Sample::new(format!("id;x\na;1,198\n{}z;0,5\n", "b;7\n".repeat(100_000)));
    assert_eq!(numbers(&sample.read("x").unwrap(), 0)[0], 1.198);
    assert!(sample.text("x", "out.csv").starts_with("id;x;half\na;1,198;0,599\n"));
}
