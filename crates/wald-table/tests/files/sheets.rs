use crate::support::*;
use calamine::{Data, Reader, Xlsx};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, XlsxError};

/// A cover sheet, and a table that starts at B3 below a title.
fn workbook(second_table: bool) -> Result<Sample, XlsxError> {
    let mut book = Workbook::new();
    book.add_worksheet().set_name("Cover")?.write(0, 0, "Annual report")?;
    let sheet = book.add_worksheet().set_name("Data")?;
    sheet.write(0, 1, "Title")?.write_row(2, 1, ["code", "x", "day", "ok"])?;
    let (day, format) = (ExcelDateTime::from_ymd(2024, 2, 29)?, Format::new().set_num_format("dd/mm/yyyy"));
    sheet.write(3, 1, "12")?.write(3, 2, 1.198)?.write_with_format(3, 3, &day, &format)?.write(3, 4, true)?;
    sheet.write(5, 1, 12)?.write(5, 2, "2,5")?.write(5, 3, "two\nlines")?.write(6, 2, 4)?;
    if second_table {
        book.add_worksheet().set_name("More")?.write(0, 0, "x")?.write(1, 0, "many")?;
    }
    Ok(Sample::new(book.save_to_buffer()?))
}

fn cells(bytes: Vec<u8>) -> Vec<Vec<Data>> {
    let range = Xlsx::new(std::io::Cursor::new(bytes)).unwrap().worksheet_range_at(0).unwrap().unwrap();
    range.rows().skip(1).map(<[Data]>::to_vec).collect()
}

#[test]
fn the_sheet_with_the_columns_is_found() {
    let sample = workbook(false).unwrap();
    let expected =
        "code,x,day,ok,half\n\"12\",1.198,2024-02-29,true,0.599\n12,\"2,5\",\"two\nlines\",,1.25\n,4,,,2.0\n";
    assert_eq!(sample.text("x", "out.csv"), expected);
    assert_eq!(sample.open("x").unwrap().place(2), "row 7 of sheet Data");
    assert_refused(sample.open("y"), &["`y`", "`Cover`, `Data`"]);
}

#[test]
fn two_fitting_sheets_need_the_option() {
    let mut sample = workbook(true).unwrap();
    assert_refused(sample.open("x"), &["`Data`", "`More`", "--sheet"]);
    sample.options.sheet = Some("more".into());
    assert_refused(sample.read("x"), &["row 2 of sheet More", "`many`"]);
    sample.options.sheet = Some("Less".into());
    assert_refused(sample.open("x"), &["no sheet `Less`", "`Data`"]);
}

#[test]
fn cells_of_a_workbook_keep_their_types() {
    let rows = cells(workbook(false).unwrap().write("x", "out.xlsx").unwrap());
    assert_eq!(
        [&rows[0][0], &rows[1][0], &rows[0][3]],
        [&Data::String("12".into()), &Data::Float(12.0), &Data::Bool(true)]
    );
    assert!(matches!(rows[0][2], Data::DateTime(day) if day.as_f64() == 45351.0));
}

#[test]
fn text_stays_text() {
    let sample = Sample::new("a,b,c,d,x\n=1+1,007,1234567890123456,2024-01-02,3\n");
    let texts = ["=1+1", "007", "1234567890123456", "2024-01-02"].map(|text| Data::String(text.into()));
    assert_eq!(
        cells(sample.write("x", "out.xlsx").unwrap()),
        [[&texts[..], &[Data::Float(3.0), Data::Float(1.5)]].concat()]
    );
}

#[test]
fn what_a_sheet_cannot_hold_is_refused() {
    assert_refused(Sample::new(format!("x\n{}", "1\n".repeat(1 << 20))).write("x", "out.xlsx"), &["1048575 rows"]);
    assert_refused(Sample::new(format!("x,a\n1,{}", "a".repeat(40_000))).write("x", "out.xlsx"), &["line 2", "32767"]);
}

#[test]
fn other_sheets_are_never_overwritten() {
    let mut sample = workbook(false).unwrap();
    std::fs::rename(&sample.input, sample.path("book.xlsx")).unwrap();
    sample.input = sample.path("book.xlsx");
    assert_refused(sample.write("x", "book.xlsx"), &["other sheets"]);
}

#[test]
fn a_vast_or_damaged_workbook_is_refused() {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "x").unwrap().write(1_000_000, 16_000, 1).unwrap();
    let bytes = book.save_to_buffer().unwrap();
    assert_refused(Sample::new(&bytes).open("x"), &["million cells"]);
    assert_refused(Sample::new(&bytes[..1000]).open("x"), &["not a sound xlsx"]);
}

#[test]
fn merged_cells_fill_their_rows_and_text_codes_are_labels() -> Result<(), XlsxError> {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.merge_range(0, 0, 0, 3, "Title", &Format::new())?.write_row(1, 0, ["region", "code", "died", "x"])?;
    sheet.merge_range(2, 0, 3, 0, "NA", &Format::new())?.write(4, 0, "EU")?;
    sheet.write_column(2, 1, ["10", "11", "10"])?.write_column(2, 2, [true, false, true])?.write_column(
        2,
        3,
        [1, 2, 4],
    )?;
    sheet.merge_range(6, 0, 6, 3, "Source: a registry", &Format::new())?;
    let batch = Sample::new(book.save_to_buffer()?).read("$region ?code #died").unwrap();
    assert_eq!(batch.columns[..2], [labels(&[0, 0, 1], &["NA", "EU"]), labels(&[0, 1, 0], &["10", "11"])]);
    assert_eq!(numbers(&batch, 2), [1.0, 0.0, 1.0]);
    Ok(())
}

#[test]
fn a_formula_needs_a_saved_value() -> Result<(), XlsxError> {
    let saved_as = |result: Option<&str>| -> Result<Sample, XlsxError> {
        let mut book = Workbook::new();
        let sheet = book.add_worksheet().write_row(0, 0, ["x", "y"])?.write(1, 0, 2)?;
        if let Some(result) = result {
            sheet.set_formula_result_default(result);
        }
        sheet.write_formula(1, 1, "=2*A2")?;
        Ok(Sample::new(book.save_to_buffer()?))
    };
    assert_eq!(numbers(&saved_as(Some("4"))?.read("y").unwrap(), 0), [4.0]);
    for unsaved in [saved_as(None)?, saved_as(Some(""))?] {
        assert_refused(unsaved.open("y"), &["row 2", "`y`", "no saved value"]);
        assert_eq!(unsaved.read("x").unwrap().rows, 1);
    }
    Ok(())
}
