//! Folders whose files give one column different types.

use crate::columnar::{array, cells, column, file, written};
use crate::support::*;
use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use parquet::data_type::{Int96, Int96Type};
use parquet::file::writer::SerializedFileWriter;
use std::sync::Arc;

fn folder<'a>(files: impl IntoIterator<Item = &'a Sample>) -> Sample {
    let mut sample = Sample::new("");
    sample.input = sample.path("table");
    std::fs::create_dir(&sample.input).unwrap();
    for (at, file) in files.into_iter().enumerate() {
        std::fs::copy(&file.input, sample.input.join(format!("{at}.parquet"))).unwrap();
    }
    sample
}

/// In either order, the two files give these values in Parquet and in text.
#[track_caller]
fn assert_united(a: impl Array + 'static, b: impl Array + 'static, expected: impl Array + 'static) {
    let (split, expected, files) = (a.len(), array(expected), [column(a), column(b)]);
    assert_eq!(&written(&folder(&files), "x")[0], &expected);
    assert_eq!(cells(&folder(&files)), cells(&column(expected.clone())));
    let reversed = written(&folder(files.iter().rev()), "x").remove(0);
    let rest = expected.len() - split;
    assert_eq!(
        [reversed.slice(rest, split), reversed.slice(0, rest)],
        [expected.slice(0, split), expected.slice(split, rest)]
    );
}

#[test]
fn integers_are_widened() {
    assert_united(Int8Array::from(vec![-1]), Int32Array::from(vec![1000]), Int32Array::from(vec![-1, 1000]));
    assert_united(UInt8Array::from(vec![255]), UInt16Array::from(vec![1000]), UInt16Array::from(vec![255, 1000]));
    let (big, huge) = (u32::MAX, u64::MAX);
    assert_united(
        UInt32Array::from(vec![big]),
        UInt64Array::from(vec![huge]),
        UInt64Array::from(vec![big.into(), huge]),
    );
    assert_united(UInt32Array::from(vec![big]), Int8Array::from(vec![-1]), Int64Array::from(vec![big.into(), -1]));
    assert_united(Int64Array::from(vec![-3]), Float64Array::from(vec![0.5]), Float64Array::from(vec![-3.0, 0.5]));
}

#[test]
fn decimals_and_bytes_are_widened() {
    let decimals =
        |values: &[i128], digits| Decimal128Array::from(values.to_vec()).with_precision_and_scale(digits, 2).unwrap();
    for (few, many) in [(3, 7), (3, 18), (12, 20), (20, 38)] {
        let most = 10_i128.pow(many.into()) - 1;
        assert_united(decimals(&[-150, 1], few), decimals(&[most], many), decimals(&[-150, 1, most], many));
    }
    let fixed = |bytes: &[u8]| FixedSizeBinaryArray::try_from_iter([bytes].into_iter()).unwrap();
    assert_united(fixed(b"ab"), fixed(b"wxyz"), BinaryArray::from_vec(vec![b"ab", b"wxyz"]));
}

#[test]
fn a_file_with_no_values_takes_the_type_of_the_others() {
    assert_united(NullArray::new(1), Int32Array::from(vec![7]), Int32Array::from(vec![None, Some(7)]));
    assert_united(NullArray::new(1), StringArray::from(vec!["a"]), StringArray::from(vec![None, Some("a")]));
}

#[test]
fn the_items_of_lists_are_widened() {
    let wide = |rows: &[i32]| {
        ListArray::from_iter_primitive::<Int32Type, _, _>(rows.iter().map(|&row| Some([Some(row), None])))
    };
    let narrow = ListArray::from_iter_primitive::<Int8Type, _, _>([Some([Some(1), None])]);
    assert_united(narrow, wide(&[1000]), wide(&[1, 1000]));
}

#[test]
fn times_take_the_finer_unit_and_a_common_zone() {
    let oslo = TimestampMillisecondArray::from(vec![1]).with_timezone("Europe/Oslo");
    let tokyo = TimestampMicrosecondArray::from(vec![2]).with_timezone("Asia/Tokyo");
    assert_united(oslo, tokyo, TimestampMicrosecondArray::from(vec![1000, 2]).with_timezone("UTC"));
    let (seconds, finer) = (DurationSecondArray::from(vec![1]), DurationMillisecondArray::from(vec![2]));
    assert_united(seconds, finer, DurationMillisecondArray::from(vec![1000, 2]));
}

/// A file with an INT96 time, 5 microseconds into this Julian day.
fn old_time(day: u32) -> Sample {
    let schema = parquet::schema::parser::parse_message_type("message m { required int96 c; required int32 x; }");
    let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema.unwrap()), Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut leaf = group.next_column().unwrap().unwrap();
    leaf.typed::<Int96Type>().write_batch(&[Int96::from(vec![5000, 0, day])], None, None).unwrap();
    leaf.close().unwrap();
    let mut leaf = group.next_column().unwrap().unwrap();
    leaf.typed::<parquet::data_type::Int32Type>().write_batch(&[2], None, None).unwrap();
    leaf.close().unwrap();
    group.close().unwrap();
    Sample::new(writer.into_inner().unwrap())
}

#[test]
fn int96_joins_other_times_where_it_fits() {
    let (old, expected) = (old_time(2_440_588), array(TimestampMicrosecondArray::from(vec![5, 7])));
    assert_eq!(&written(&folder([&old, &column(TimestampMicrosecondArray::from(vec![7]))]), "x")[0], &expected);
    assert_refused(folder([&old, &column(TimestampMillisecondArray::from(vec![7]))]).read("c"), &["does not fit"]);
    let new = column(TimestampNanosecondArray::from(vec![7]));
    let expected = array(TimestampNanosecondArray::from(vec![5000, 7]));
    assert_eq!(&written(&folder([&old, &new]), "x")[0], &expected);
    assert_refused(
        folder([&old_time(5_373_484), &new]).write("x", "out.parquet"),
        &["0.parquet", "`c`", "does not fit"],
    );
}

#[test]
fn categories_keep_their_labels() {
    let names: Vec<String> = (0..200).map(|label| format!("unit {label}")).collect();
    let narrow = |names: &[String]| DictionaryArray::<Int8Type>::from_iter(names.iter().map(String::as_str));
    let wide = DictionaryArray::<Int32Type>::from_iter(names.iter().map(String::as_str));
    assert_united(narrow(&names[..100]), narrow(&names[100..]), wide);
    assert_united(narrow(&names[..1]), StringArray::from(vec!["b"]), StringArray::from(vec!["unit 0", "b"]));
}

#[test]
fn types_that_nothing_holds_are_refused_by_name() {
    let files = [column(NullArray::new(1)), column(UInt64Array::from(vec![1])), column(Int8Array::from(vec![1]))];
    assert_refused(folder(&files).open("x"), &["1.parquet and", "2.parquet differ", "`c`"]);
    let files = [column(Float64Array::from(vec![0.5])), column(Int64Array::from(vec![i64::MAX]))];
    assert_refused(folder(&files).write("x", "out.csv"), &["1.parquet", "`c`", "does not fit"]);
}

#[test]
fn periods_of_different_units_are_refused() {
    let periods = |unit| {
        let batch = RecordBatch::try_from_iter([("x", array(Int64Array::from(vec![600])))]).unwrap();
        let about = [("ARROW:extension:name", "pandas.period"), ("ARROW:extension:metadata", unit)];
        let about = std::collections::HashMap::from(about.map(|(key, value)| (key.to_owned(), value.to_owned())));
        let mut schema = (*batch.schema()).clone();
        schema.fields = vec![schema.field(0).clone().with_metadata(about)].into();
        file(
            &RecordBatch::try_new(Arc::new(schema), batch.columns().to_vec()).unwrap(),
            parquet::basic::Compression::SNAPPY,
        )
    };
    assert_refused(folder(&["M", "D"].map(periods)).open("x"), &["differ", "`x`"]);
}
