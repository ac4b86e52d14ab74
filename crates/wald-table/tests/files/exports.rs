//! Tables as publishers, databases and R save them.

use crate::support::*;
use wald_table::{Column, Destination};

const CLEAN: &str = "unit,deaths,n\nAsh,3,90\nNew Elm,19,121\nFir,14,152\nOak,0,83\nYew,8,204\n";
const DEATHS: [f64; 5] = [3.0, 19.0, 14.0, 0.0, 8.0];
const TRIALS: [f64; 5] = [90.0, 121.0, 152.0, 83.0, 204.0];

/// Asserts that a text has the rows of the clean one, and gives its notes.
#[track_caller]
fn notes_of_twin(text: &str) -> String {
    let table = Sample::new(text).open("#deaths #n").unwrap_or_else(|error| panic!("{error}\n{text}"));
    let batch = table.read().unwrap_or_else(|error| panic!("{error}\n{text}"));
    let present = |column| match &batch.columns[column] {
        Column::Numbers(values) => values.iter().copied().filter(|value| !value.is_nan()).collect::<Vec<_>>(),
        labels => panic!("{labels:?}\n{text}"),
    };
    assert_eq!([present(0), present(1)], [DEATHS, TRIALS], "{text}");
    table.notes().join(" ")
}

#[test]
fn notes_after_the_table_are_skipped_and_named() {
    let footers = [
        "(5 rows)\n",
        "\"---\"\n\"Source: a registry, 2019 to 2023\"\n\n\"Rates are provisional.\"\n",
        "Source: registry, 2019, 2020\n",
        "Rates are provisional, as before, and rounded, too\n",
        "* Provisional figures,,\n,,\n",
        "Provisional\nGenerated,2024\n",
    ];
    for footer in footers {
        assert!(notes_of_twin(&format!("{CLEAN}{footer}")).contains("from line 7"), "{footer}");
    }
    let long = format!("unit,deaths,n\n{}(end of data)\n", "\"a\nSource: b\",1,2\n".repeat(30_000));
    assert_eq!(Sample::new(long).read("#deaths").unwrap().rows, 30_000);
    assert_same(numbers(&Sample::new("z\n1\n2\n\n(2 rows)\n").read("z").unwrap(), 0), &[1.0, 2.0]);
}

#[test]
fn a_broken_row_is_not_a_note() {
    assert_refused(Sample::new(format!("{CLEAN}Zed,4")).read("deaths n"), &["line 7", "2 cells"]);
    assert_refused(Sample::new(CLEAN.replace("Fir", "Provisional\nFir")).read("deaths n"), &["line 4", "1 cell"]);
    for last in ["St Mary of the Angels,Suppressed,Suppressed\n", "Zed,,\n", "\"Zed\nSource: us\",1,2\n"] {
        assert_eq!(Sample::new(format!("{CLEAN}{last}")).read("#deaths #n").unwrap().rows, 6, "{last}");
    }
}

#[test]
fn descriptions_under_the_header_are_skipped() {
    for second in ["Unit name,Deaths in the year,People at risk", ",(count),(people)", ",-,-", "unit,deaths,n"] {
        assert!(notes_of_twin(&CLEAN.replace("Ash", &format!("{second}\nAsh"))).contains("line 2"));
    }
    let psql = format!("{}(5 rows)\n", CLEAN.replace(',', " | ").replace("Ash", "-----+----+---\nAsh"));
    assert!(notes_of_twin(&psql).contains("(5 rows)"));
    for first in ["Box,Suppressed,Unreliable", "Box,X,X", "Box,seven,20", "Box,<10,NA"] {
        let sample = Sample::new(CLEAN.replace("Ash", &format!("{first}\nAsh")));
        assert_eq!(sample.read("#deaths #n").unwrap().rows, 6, "{first}");
    }
}

#[test]
fn skipped_notes_are_never_overwritten() {
    let mut sample = Sample::new("");
    sample.input = sample.path("table.csv");
    std::fs::write(&sample.input, format!("{CLEAN}Source: us\n")).unwrap();
    let to = Destination::File(sample.input.clone());
    assert_refused(sample.open("n").unwrap().write(&to, &["half".into()], None, halve), &["would be lost"]);
}

#[test]
fn a_total_is_left_out_and_keeps_its_place() {
    for total in ["All,44,650", "Total,51,700", "All counties,47,700", "Region total,44,650", "TOTAL:,44,"] {
        assert!(notes_of_twin(&format!("{CLEAN}{total}\nSource: us\n")).contains("Left out line 7"), "{total}");
        assert!(notes_of_twin(&CLEAN.replace("Ash", &format!("{total}\nAsh"))).contains("Left out line 2"));
    }
    let sample = Sample::new(format!("{CLEAN}All,44,650\n"));
    assert!(sample.text("#deaths", "out.csv").ends_with("Yew,8,204,4.0\nAll,44,650,\n"));
    let Column::Labels { levels, .. } = &sample.read("#n $unit").unwrap().columns[1] else { panic!("labels") };
    assert_eq!(levels.len(), 5);
    let pooled = Sample::new("study,y,se\nA,-1,0.4\nB,2,0.3\nC,1,0.5\nOverall,0.9,0.22\n").read("y se").unwrap();
    assert_same(numbers(&pooled, 0), &[-1.0, 2.0, 1.0, f64::NAN]);
}

#[test]
fn a_unit_is_not_taken_for_a_total() {
    for unit in ["Total,5,100", "All Saints,30,400", "All other,90,900", "England,44,650"] {
        let batch = Sample::new(format!("{CLEAN}{unit}\n")).read("#deaths #n").unwrap();
        assert!(!numbers(&batch, 0)[5].is_nan(), "{unit}");
    }
    let ages = Sample::new("age,n\nAll,3\nAll,4\nAll,90\n").read("#n").unwrap();
    assert_eq!(numbers(&ages, 0), [3.0, 4.0, 90.0]);
}

#[test]
fn spaces_separate_or_align_columns() {
    let quoted = "\"unit\" \"deaths\" \"n\"\n\"1\" \"A \\\"b\\\" c\" 3 90\n\"2\" \"New Elm\" 19 121\n\"3\" \"Fir\" 14 152\n\
        \"4\" NA 0 83\n\"5\" \"Yew, old\" 8 204\n";
    let texts = [
        CLEAN.replace("New ", "").replace(',', " "),
        CLEAN.replace(',', "   "),
        "Deaths and n by unit\n\nunit     deaths    n\n-------  ------  ---\nAsh           3   90\nNew Elm      19  121\n\
            Fir          14  152\n              0   83\nYew           8  204\nBig Box            NA\n\nSource: a registry\n"
            .into(),
        "     unit deaths   n\n1     Ash      3  90\n2 New Elm     19 121\n3     Fir     14 152\n4     Oak      0  83\n\
            5     Yew      8 204\n"
            .into(),
        quoted.into(),
    ];
    for text in texts {
        notes_of_twin(&text);
    }
    let written = Sample::new(quoted).text("deaths", "out.csv");
    assert!(written.starts_with(",\"unit\",\"deaths\",\"n\",half\n\"1\",\"A \"\"b\"\" c\",3,90,1.5\n"), "{written}");
    assert_refused(Sample::new("a x n\nb 1 2\nc 3\nd 4 5\n").read("x n"), &["line 3", "2 cells"]);
    assert_refused(Sample::new(format!("a x n\nb 1 2\n{}1\nc 1 2\n", "\"a ".repeat(300_000))).read("x n"), &["line 3"]);
    assert_refused(Sample::new("a x n\nb 1 2\n").read("x m"), &["no column `m`", "`a`, `x`, `n`"]);
}

#[test]
fn row_names_do_not_shift_the_columns() {
    let rows = |spell: &dyn Fn(usize) -> String| (0..5).map(spell).collect::<String>();
    let named = rows(&|i| format!("gene{i}\t{}\t{}\n", DEATHS[i], TRIALS[i]));
    notes_of_twin(&format!("deaths\tn\n{named}"));
    notes_of_twin(&format!("deaths\tn\tnote\n{}", named.replace('\n', "\t\n")));
    let numbered = rows(&|i| format!("\"{}\",7,{},{},\n", i + 1, DEATHS[i], TRIALS[i]));
    notes_of_twin(&format!("\"z\",\"deaths\",\"n\",\"note\"\n{numbered}"));
    let doubtful = format!("\"z\",\"deaths\",\"n\",\"note\"\n{}", numbered.replace("\",7", "a\",7"));
    assert_refused(Sample::new(doubtful).read("deaths"), &["row names"]);
    assert_refused(Sample::new("id,x\n1,3,5\n2,4,5\n3,1,5\n").read("x"), &["line 2", "3 cells"]);
}

#[test]
fn a_stray_quote_between_tabs_swallows_nothing() {
    let tabs = CLEAN.replace(',', "\t");
    notes_of_twin(&tabs.replace("Ash", "\"Ash").replace("Fir", "Fir\""));
    notes_of_twin(&tabs.replace("Ash", "\"Ash"));
    notes_of_twin(&tabs.replace("Ash", "\"A\nsh\""));
    let long = format!("a\tx\n{}", "\"5\t1\nb\t1\n6\"\t1\n\"c\nd\"\t1\n".repeat(20_000));
    assert_eq!(Sample::new(long).read("x").unwrap().rows, 80_000);
}

#[test]
fn words_among_counts_come_as_labels() {
    let batch = Sample::new("id,x\na,\"1,200\"\nb,<10\nc,NULL\nd,2.5\ne,1200\nf, Suppressed\n").read("#x").unwrap();
    assert_eq!(batch.columns, [labels(&[0, 1, Column::MISSING, 2, 0, 3], &["1200", "<10", "2.5", "Suppressed"])]);
    assert_refused(Sample::new("x\n1\nSuppressed\n").read("x"), &["line 3", "--censored", "--missing 'Suppressed'"]);
}

#[test]
fn a_word_or_a_number_can_be_declared_missing() {
    let mut sample = Sample::new("g,x\n\"?\",Not Available\na,-999.0\nb,2\n");
    sample.options.missing = ["Not Available", "-999", "?"].map(String::from).into();
    let batch = sample.read("#x $g").unwrap();
    assert_same(numbers(&batch, 0), &[f64::NAN, f64::NAN, 2.0]);
    assert_eq!(batch.columns[1], labels(&[Column::MISSING, 0, 1], &["a", "b"]));
}

#[test]
fn quotes_make_a_label_of_any_word_and_doubtful_labels_are_noted() {
    let table = Sample::new("g,x\n\"NA\",1\nNA,1\nNULL,1\n.,1\nNone,1\nnorth,1\nNorth,1\n").open("$g").unwrap();
    let gone = Column::MISSING;
    assert_eq!(
        table.read().unwrap().columns,
        [labels(&[0, gone, gone, gone, 1, 2, 3], &["NA", "None", "north", "North"])]
    );
    let notes = table.notes().join(" ");
    let twins = Sample::new("g,x\nnorth.,1\nｎｏｒｔｈ,1\nnorth,1\n").open("$g").unwrap();
    assert!(twins.read().is_ok() && twins.notes()[0].contains("So does 1 more pair"));
    assert!(notes.contains("`north` and `North` differ only in case") && notes.contains("--missing 'NA'"), "{notes}");
}

#[test]
fn a_covariate_with_signs_or_gaps_is_numeric_and_codes_are_not() {
    let sample = Sample::new("a,b,c,d\n27.2%,$10,NULL,01\n5%,-$2.50,NULL,12\n1 %,3 €,4,04\n");
    let batch = sample.read("?a ?b ?c ?d").unwrap();
    assert_eq!([numbers(&batch, 0), numbers(&batch, 1)], [[0.272, 0.05, 0.01], [10.0, -2.5, 3.0]]);
    assert_same(numbers(&batch, 2), &[f64::NAN, f64::NAN, 4.0]);
    assert_eq!(batch.columns[3], labels(&[0, 1, 2], &["01", "12", "04"]));
    let sparse = format!("z,x\n{}1,1\n2,1\n3,1\n4,1\n5,1\n", "unknown,1\n".repeat(20));
    assert_refused(Sample::new(sparse).read("?z"), &["line 2", "--missing 'unknown'", "factor()"]);
}

#[test]
fn an_encoding_is_named_and_never_guessed() {
    let mut sample = Sample::new(b"g,x\nM\xfcller,1\nM\xf6ller,2\n");
    assert_refused(sample.read("$g"), &["line 2", r"M\xfcller", "--encoding"]);
    assert_refused(sample.open("x").unwrap().cells(&[1]), &["line 3", "--encoding"]);
    for name in ["cp1252", "latin-1"] {
        sample.options.encoding = Some(name.into());
        assert_eq!(sample.read("$g").unwrap().columns, [labels(&[0, 1], &["Müller", "Möller"])]);
    }
    assert_eq!(sample.text("x", "out.csv"), "\u{feff}g,x,half\nMüller,1,0.5\nMöller,2,1.0\n");
    sample.options.encoding = Some("shift_jis".into());
    std::fs::write(&sample.input, b"g,x\na,1\n\x81,2\n").unwrap();
    assert_refused(sample.open("x"), &["line 3", "Shift_JIS"]);
    sample.options.encoding = Some("morse".into());
    assert_refused(sample.open("x"), &["no encoding `morse`"]);
}

#[test]
fn an_empty_column_is_named() {
    let table = Sample::new("x,se\n1,\n2,NA\n").open("x se").unwrap();
    assert!(table.empty_column(&table.read().unwrap()).unwrap().to_string().contains("`se` has no values"));
}

#[cfg(feature = "xlsx")]
#[test]
fn an_archive_of_one_table_is_opened() {
    let archive = |names: &[&str]| {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for name in names {
            zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            std::io::Write::write_all(&mut zip, CLEAN.as_bytes()).unwrap();
        }
        Sample::new(zip.finish().unwrap().into_inner())
    };
    assert_eq!(numbers(&archive(&["data/a.csv", "__MACOSX/data/._a.csv"]).read("n").unwrap(), 0), TRIALS);
    assert_refused(archive(&["a.csv", "b.csv"]).open("n"), &["`a.csv`, `b.csv`"]);
}
