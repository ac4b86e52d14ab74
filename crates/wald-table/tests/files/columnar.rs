use crate::support::*;
use arrow_array::types::Int32Type;
use arrow_array::*;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use std::sync::Arc;

fn file(batch: &RecordBatch, compression: Compression) -> Sample {
    let properties = WriterProperties::builder().set_compression(compression).set_max_row_group_row_count(Some(5000));
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    Sample::new(writer.into_inner().unwrap())
}

fn written(sample: &Sample, spec: &str) -> Vec<ArrayRef> {
    let bytes = bytes::Bytes::from(sample.write(spec, "out.parquet").unwrap());
    ParquetRecordBatchReader::try_new(bytes, 1 << 20).unwrap().next().unwrap().unwrap().columns().to_vec()
}

fn array(values: impl Array + 'static) -> ArrayRef {
    Arc::new(values)
}

fn mixed() -> RecordBatch {
    let columns = [
        ("group", array(DictionaryArray::<Int32Type>::from_iter([Some("a,b"), None, Some("NA")]))),
        ("when", array(TimestampMillisecondArray::from(vec![Some(0), None, None]).with_timezone("Europe/Oslo"))),
        ("text", array(StringArray::from(vec![Some("1.5"), None, Some("2")]))),
        ("x", array(Int16Array::from(vec![Some(3), None, Some(4)]))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

#[test]
fn parquet_is_read_under_each_compression() {
    for compression in
        [Compression::SNAPPY, Compression::ZSTD(Default::default()), Compression::GZIP(Default::default())]
    {
        let batch = file(&mixed(), compression).read("X $group text $x").unwrap();
        assert_same(numbers(&batch, 0), &[3.0, f64::NAN, 4.0]);
        assert_eq!(batch.columns[1], labels(&[0, u32::MAX, 1], &["a,b", "NA"]));
        assert_same(numbers(&batch, 2), &[1.5, f64::NAN, 2.0]);
        assert_eq!(batch.columns[3], labels(&[0, u32::MAX, 1], &["3", "4"]));
    }
}

#[test]
fn parquet_to_parquet_keeps_the_types() {
    let half = array(Float64Array::from(vec![Some(1.5), None, Some(2.0)]));
    assert_eq!(written(&file(&mixed(), Compression::SNAPPY), "x"), [mixed().columns(), &[half]].concat());
}

#[test]
fn parquet_to_csv_keeps_every_row() {
    let sample = file(&mixed(), Compression::SNAPPY);
    let expected = "group,when,text,x,half\n\"a,b\",1970-01-01T00:00:00Z,\"1.5\",3,1.5\n,,,,\n\"NA\",,\"2\",4,2.0\n";
    assert_eq!(sample.text("x", "out.csv"), expected);
    assert_refused(sample.read("group"), &["row 1", "`group`", "`a,b`"]);
}

#[test]
fn rows_stay_in_step_across_row_groups() {
    let batch = RecordBatch::try_from_iter([("x", array(Int32Array::from_iter_values(0..30_000)))]).unwrap();
    let half = array(Float64Array::from_iter_values((0..30_000).map(|x| f64::from(x) / 2.0)));
    assert!(written(&file(&batch, Compression::SNAPPY), "x")[1] == half);
}

#[test]
fn text_gets_the_narrowest_types() {
    let expected = [
        array(StringArray::from(vec!["01", "2"])),
        array(Int64Array::from(vec![Some(i64::MAX), None])),
        array(Float64Array::from(vec![1.0, 2.5])),
        array(Float64Array::from(vec![0.5, 1.25])),
    ];
    assert_eq!(written(&Sample::new("zip;id;x\n01;9223372036854775807;1\n2;NA;2,5\n"), "x"), expected);
}

#[test]
fn a_truncated_file_is_refused() {
    let bytes = std::fs::read(&file(&mixed(), Compression::SNAPPY).input).unwrap();
    assert_refused(Sample::new(&bytes[..bytes.len() - 9]).open("x"), &["cannot read"]);
}
