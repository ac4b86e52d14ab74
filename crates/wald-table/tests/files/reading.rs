use crate::support::*;
use wald_table::Column;

const CLEAN: &str = "name,hits,trials\nÅsa,3,10\nBo,300,1198\n";

#[test]
fn ordinary_files_read_like_a_clean_one() {
    let utf16 = |order: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(order).collect();
    let texts = [
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        CLEAN.replace("trials", "trials,,"),
        CLEAN.replace("10", "10,,"),
        CLEAN.replace("10\n", "10\n# checked twice\n"),
        CLEAN.replace("name,hits", "NAME, Hits "),
        CLEAN.replace("1198", "\"1,198\""),
        CLEAN.replace("3,10", "3.0,1e1"),
        CLEAN.replace("Bo,300", "\"Bo\", \"300\""),
        CLEAN.replace('Å', "A\u{30a}"),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}\x1a"),
        format!("# {CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        format!("Season \"24, hits\n\"Unclosed\n\n# of,name,hits,trials\n{CLEAN}"),
    ];
    let packed =
        [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), gzip(CLEAN.as_bytes()), gzip(&utf16(u16::to_le_bytes))];
    let expected =
        [Column::Numbers(vec![10.0, 1198.0]), labels(&[0, 1], &["Åsa", "Bo"]), Column::Numbers(vec![3.0, 300.0])];
    for bytes in texts.map(String::into_bytes).into_iter().chain(packed) {
        let read = Sample::new(&bytes).read("#trials $name #hits").map(|batch| batch.columns);
        assert_eq!(read.map_err(|error| error.to_string()), Ok(expected.to_vec()), "{}", bytes.escape_ascii());
    }
}

#[test]
fn an_empty_line_in_a_lone_column_is_a_missing_value() {
    let batch = Sample::new("z\r\n1.5\r\n\r\n2\r\n\"\"\r\n\r\n").read("z").unwrap();
    assert_same(numbers(&batch, 0), &[1.5, f64::NAN, 2.0, f64::NAN]);
}

#[test]
fn labels_are_text_in_order_of_appearance() {
    let batch =
        Sample::new(b"g,x\n07,1\n7,1\nNA,1\n 07 ,1\n\xc3\xa5,1\nb\xc2\xa0,1\n\"a\"\"b\",1\n").read("$g").unwrap();
    assert_eq!(batch.columns, [labels(&[0, 1, Column::MISSING, 0, 2, 3, 4], &["07", "7", "å", "b", "a\"b"])]);
}

#[test]
fn a_term_is_numbers_or_a_factor() {
    let sample = Sample::new("a,b,c\n1,north,1\nNA,2,2\n2.5,south,three\n");
    let batch = sample.read("?a ?b").unwrap();
    assert_same(numbers(&batch, 0), &[1.0, f64::NAN, 2.5]);
    assert_eq!(batch.columns[1], labels(&[0, 1, 2], &["north", "2", "south"]));
    assert_refused(sample.read("?c"), &["line 4", "`c`", "`three`"]);
}

#[test]
fn an_exact_name_wins_and_a_tie_is_refused() {
    let sample = Sample::new("Rate,RATE,n,n\n1,2,3,4\n");
    assert_eq!(numbers(&sample.read("RATE").unwrap(), 0), [2.0]);
    assert_refused(sample.open("rate"), &["`Rate`", "`RATE`", "case"]);
    assert_refused(sample.open("n"), &["columns 3 and 4", "`n_3` or `n_4`"]);
    assert_eq!(numbers(&sample.read("n_4").unwrap(), 0), [4.0]);
}

#[test]
fn bad_files_are_refused_with_the_place_and_the_cause() {
    let cases: [(&[u8], &[&str]); 10] = [
        (b"Report\nhits;tries\n3;10\n", &["no column `trials`", "`hits`, `tries`", "Did you mean `tries`?"]),
        (b"# note\nhits,trials\n3,10\n\nseven,20\n", &["line 5", "column `hits`", "`seven`"]),
        (b"id,hits,trials\r\n\"a\r\nb\",3,10\r\nc,3\r\n", &["line 4", "2 cells", "header has 3"]),
        (b"id,hits,trials\nBo, Jr,3,10\n", &["line 2", "4 cells", "quotes"]),
        (b"hits,trials,id\n3,10,\"a\n4,10,b\n", &["line 2", "not closed"]),
        (b"id,hits,trials\n\"a,3,10\n\"b\",4,10\n", &["line 2", "not closed"]),
        (b"\n \n", &["empty"]),
        (b"h\0i\0t\0s\0\n\0", &["not a text table"]),
        (b"\xd0\xcf\x11\xe0", &["xlsx"]),
        (&gzip(CLEAN.as_bytes())[..30], &["cannot read"]),
    ];
    for (bytes, words) in cases {
        assert_refused(Sample::new(bytes).read("hits trials"), words);
    }
}

#[test]
fn limits_are_enforced() {
    let long = "y".repeat(9 << 20);
    assert_refused(Sample::new(format!("x,note\n1,a\n2,{long}\n")).read("x"), &["line 3", "4 MiB"]);
    assert_refused(Sample::new(&long).open("x"), &["4 MiB"]);
    assert_refused(Sample::new(gzip(long.as_bytes())).open("x"), &["4 MiB"]);
    assert_refused(Sample::new(format!("x{}\n", ",c".repeat(100_000))).open("x"), &["100001 columns"]);
    assert_eq!(Sample::new(format!("x,note\n2,{}\n3,b\n", &long[..3 << 20])).read("x").unwrap().rows, 2);
}

#[test]
fn rows_can_be_looked_up() {
    let table = Sample::new("Title\nname,x\n\"a\n\"\"b\"\"\",1\n\nc,2\n").open("x").unwrap();
    assert_eq!(table.header(), ["name", "x"]);
    assert_eq!(table.cells(&[1, 0, 1]).unwrap(), [["c", "2"], ["a\n\"b\"", "1"], ["c", "2"]]);
    assert_eq!([table.place(0), table.place(1)], ["line 3", "line 6"]);
    assert_refused(table.cells(&[2]), &["no row 3"]);
}
