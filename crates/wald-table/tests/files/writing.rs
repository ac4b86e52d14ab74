use crate::support::*;
use serde_json::json;
use std::io::Read;
use wald_table::{Added, Column, Destination, Error, Form, Heading, Table, added_names};

#[test]
fn delimited_output_keeps_the_cells_and_the_notation() {
    let cases = [
        ("\"\",x\r\n\"a\nb\", 3\r\n007,NA\r\n", "out.csv", "\"\",x,half\n\"a\nb\", 3,1.5\n007,NA,\n"),
        ("\u{feff}id,x\na,-Inf\nb,4,,\n", "out.csv", "\u{feff}id,x,half\na,-Inf,-inf\nb,4,2.0\n"),
        ("id;x\na;0,5\n", "out.csv", "id;x;half\na;0,5;0,25\n"),
        ("rate;x\n0,25;3\n", "out.csv", "rate;x;half\n0,25;3;1,5\n"),
        ("id,x\na,\"0,5\"\n", "out.csv", "id,x,half\na,\"0,5\",\"0,25\"\n"),
        ("x\n0,5\n\n1\n", "out.csv", "x;half\n0,5;0,25\n;\n1;0,5\n"),
        ("x\n1,234.5\n", "out.csv", "x,half\n\"1,234.5\",617.25\n"),
        ("id\tx\na, b\t1\n", "out.csv", "id,x,half\n\"a, b\",1,0.5\n"),
        ("id,x\n\"a, b\",1\nc\td,1\n", "OUT.TSV", "id\tx\thalf\na, b\t1\t0.5\n\"c\td\"\t1\t0.5\n"),
        ("half,x,\n1,1\n", "out.csv", "half,x,,wald_half\n1,1,,0.5\n"),
        ("id,x\n", "out.csv", "id,x,half\n"),
        ("id,x\n", "out.json", "[\n]\n"),
    ];
    for (input, name, expected) in cases {
        assert_eq!(Sample::new(input).text("x", name), expected);
    }
}

#[test]
fn other_encodings_pass_through_csv_and_are_refused_elsewhere() {
    let sample = Sample::new(b"name,x\n\xc5sa,1\n");
    assert_eq!(sample.write("x", "out.csv").unwrap(), b"name,x,half\n\xc5sa,1,0.5\n");
    assert_refused(sample.write("x", "out.json"), &["line 2", "`name`", "UTF-8"]);
}

#[test]
fn json_has_numbers_only_where_nothing_is_lost() {
    let sample = Sample::new(
        ",zip,code,id,x,rate,rate\n1,02139,12E3,123456789012345678901,\"1,198\",0.5,a\"b\n2,10001,1E5,2,Inf,NA,\n",
    );
    let expected = json!([
        {"column_1": 1, "zip": "02139", "code": "12E3", "id": "123456789012345678901", "x": 1198.0, "rate": 0.5,
            "rate_7": "a\"b", "half": 599.0},
        {"column_1": 2, "zip": "10001", "code": "1E5", "id": "2", "x": "inf", "rate": null, "rate_7": null, "half": "inf"},
    ]);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&sample.text("#x", "out.json")).unwrap(), expected);
}

#[test]
fn gzipped_output_unpacks_to_the_plain_one() {
    let sample = Sample::new(format!("id,x\n{}", "abc,3\n".repeat(50_000)));
    for name in ["out.csv", "out.json"] {
        let (packed, mut unpacked) = (sample.write("x", &format!("{name}.gz")).unwrap(), String::new());
        flate2::read::MultiGzDecoder::new(&packed[..]).read_to_string(&mut unpacked).unwrap();
        assert!(unpacked == sample.text("x", name));
    }
    assert_eq!(serde_json::from_str::<Vec<serde_json::Value>>(&sample.text("x", "out.json")).unwrap().len(), 50_000);
}

#[test]
fn taken_names_prefix_all_added_ones() {
    let names = |names: &[&str]| names.iter().map(|&name| name.into()).collect::<Vec<String>>();
    let added = names(&["estimate", "lower"]);
    assert_eq!(added_names(&names(&["x"]), &added), added);
    assert_eq!(added_names(&names(&["lower"]), &added), ["wald_estimate", "wald_lower"]);
    assert_eq!(added_names(&names(&["lower", "wald_lower"]), &added), ["wald_wald_estimate", "wald_wald_lower"]);
}

#[test]
fn a_table_in_memory_is_written_like_any_other() {
    let columns = vec![Column::Numbers(vec![1.0, f64::NAN, 3.0]), labels(&[0, Column::MISSING, 1], &["a, b", "NA"])];
    let table = Table::from_columns(vec!["n".into(), "group".into()], columns.clone());
    assert_eq!(table.read().unwrap().columns[1], columns[1]);
    assert_eq!(table.place(2), "row 3");
    let sample = Sample::new("");
    table.write(&Destination::File(sample.input.with_extension("csv")), &["half".into()], None, halve).unwrap();
    let written = std::fs::read_to_string(sample.path("input.csv")).unwrap();
    assert_eq!(written, "n,group,half\n1,\"a, b\",0.5\n,,\n3,\"NA\",1.5\n");
}

#[test]
fn results_of_the_wrong_shape_are_refused() {
    let sample = Sample::new("x\n1\n2\n");
    for index in [None, Some(vec![0]), Some(vec![0, 1])] {
        let added = Added { columns: vec![vec![1.0]], index };
        let to = Destination::File(sample.path("out.csv"));
        let written = sample.open("x").unwrap().write(&to, &["y".into()], None, |_| Ok::<_, Error>(added.clone()));
        assert_refused(written, &["do not match"]);
    }
}

#[test]
fn destinations_are_checked_without_a_trace() {
    let sample = Sample::new("");
    let check = |name| Destination::File(sample.path(name)).check();
    std::fs::create_dir(sample.path("folder.csv")).unwrap();
    assert_refused(check("out.xls"), &["out.xls", ".csv"]);
    assert_refused(check("nowhere/out.csv"), &["no folder"]);
    assert_refused(check("folder.csv"), &["cannot write"]);
    check("out.csv").unwrap();
    Destination::Stdout.check().unwrap();
    assert_eq!(sample.folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn added_columns_hold_text_and_truth_in_every_format() {
    let sample = Sample::new("x\n1\n2\n3\n");
    let actions = Form::Text(vec!["hold".into(), "ship, now".into()]);
    let headings = [Heading::new("action", actions), Heading::new("chosen", Form::Truth)];
    let added = Added { columns: vec![vec![1.0, 0.0, f64::NAN], vec![1.0, 0.0, f64::NAN]], index: None };
    let write = |name: &str| {
        let to = Destination::File(sample.path(name));
        sample.open("x").unwrap().write(&to, &headings, None, |_| Ok::<_, Error>(added.clone())).unwrap();
        sample.path(name)
    };
    let csv = std::fs::read_to_string(write("out.csv")).unwrap();
    assert_eq!(csv, "x,action,chosen\n1,\"ship, now\",true\n2,hold,false\n3,,\n");
    let expected = json!([
        {"x": 1, "action": "ship, now", "chosen": true},
        {"x": 2, "action": "hold", "chosen": false},
        {"x": 3, "action": null, "chosen": null},
    ]);
    let parsed = |path| serde_json::from_slice::<serde_json::Value>(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(parsed(write("out.json")), expected);
    for name in ["out.parquet", "out.xlsx"] {
        let (table, again) = (Table::open(&write(name), &[], &sample.options).unwrap(), sample.path("again.json"));
        table.write(&Destination::File(again.clone()), &[], None, |_| Ok::<_, Error>(Added::default())).unwrap();
        assert_eq!(parsed(again), expected, "{name}");
    }
}

#[test]
fn unused_columns_keep_their_text() {
    let sample = Sample::new("code,version,price,rate,region,x\n1.10,1,0.50,1,\"NA\",1\n1.1,1.0,1.25,2.5,\"NA\",1\n");
    let json = sample.text("x", "out.json");
    let first = r#"{"code":"1.10","version":"1","price":0.50,"rate":1.0,"region":"NA","x":1,"half":0.5},"#;
    assert_eq!(json.lines().nth(1), Some(first));
    for name in ["out.parquet", "out.xlsx"] {
        let table = Table::open(
            &{
                sample.write("x", name).unwrap();
                sample.path(name)
            },
            &[],
            &sample.options,
        )
        .unwrap();
        let cells = table.cells(&[0, 1]).unwrap();
        assert_eq!([&cells[0][..2], &cells[1][..2]], [["1.10", "1"], ["1.1", "1.0"]], "{name}");
    }
}
