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
    for compression in [
        Compression::SNAPPY,
        Compression::LZ4_RAW,
        Compression::LZ4,
        Compression::ZSTD(Default::default()),
        Compression::GZIP(Default::default()),
    ] {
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

#[test]
fn every_type_has_a_text() {
    let point = StructArray::try_from(vec![
        ("at", array(Date32Array::from(vec![1]))),
        ("n", array(Int8Array::from(vec![None]))),
    ]);
    let columns = [
        ("list", array(ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1), None])]))),
        ("point", array(point.unwrap())),
        ("price", array(Decimal128Array::from(vec![1250]).with_precision_and_scale(9, 2).unwrap())),
        ("small", array(Float32Array::from(vec![0.1]))),
        ("bytes", array(BinaryArray::from_vec(vec![b"\x01\xff"]))),
        ("time", array(Time64MicrosecondArray::from(vec![3_600_500_000]))),
        ("code", array(StringArray::from(vec!["10"]))),
        ("died", array(BooleanArray::from(vec![true]))),
    ];
    let sample = file(&RecordBatch::try_from_iter(columns).unwrap(), Compression::SNAPPY);
    let row = r#""[1,null]","{""at"":""1970-01-02"",""n"":null}",12.50,0.1,"01ff",01:00:00.500,"10",true,6.25"#;
    assert_eq!(sample.text("price", "out.csv").lines().nth(1), Some(row));
    let batch = sample.read("#died ?code").unwrap();
    assert_eq!((numbers(&batch, 0), &batch.columns[1]), (&[1.0][..], &labels(&[0], &["10"])));
}

#[test]
fn a_partitioned_folder_is_one_table() {
    let mut sample = Sample::new("");
    sample.input = sample.path("table");
    let put = |name: &str, values: ArrayRef| {
        let (path, batch) = (sample.input.join(name), RecordBatch::try_from_iter([("x", values)]).unwrap());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::copy(&file(&batch, Compression::SNAPPY).input, path).unwrap();
    };
    put("year=10/site=a%20b/part.parquet", array(Int32Array::from(vec![4])));
    put("year=9/site=__HIVE_DEFAULT_PARTITION__/part.parquet", array(Int32Array::from(vec![1, 2])));
    std::fs::write(sample.input.join("_SUCCESS"), "").unwrap();
    assert_eq!(sample.text("x", "out.csv"), "x,year,site,half\n1,9,,0.5\n2,9,,1.0\n4,10,a b,2.0\n");
    assert_eq!(numbers(&sample.read("year").unwrap(), 0), [9.0, 9.0, 10.0]);
    assert_eq!(written(&sample, "x").len(), 4);
    put("year=11/site=c/part.parquet", array(StringArray::from(vec!["1"])));
    assert_refused(sample.open("x"), &["differ in their columns"]);
}
