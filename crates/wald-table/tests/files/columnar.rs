use crate::support::*;
use arrow_array::types::Int32Type;
use arrow_array::*;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::basic::Compression;
use parquet::file::metadata::{KeyValue, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use std::sync::Arc;

pub fn file(batch: &RecordBatch, compression: Compression) -> Sample {
    let properties = WriterProperties::builder().set_compression(compression).set_max_row_group_row_count(Some(5000));
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    Sample::new(writer.into_inner().unwrap())
}

pub fn written(sample: &Sample, spec: &str) -> Vec<ArrayRef> {
    let bytes = bytes::Bytes::from(sample.write(spec, "out.parquet").unwrap());
    ParquetRecordBatchReader::try_new(bytes, 1 << 20).unwrap().next().unwrap().unwrap().columns().to_vec()
}

pub fn array(values: impl Array + 'static) -> ArrayRef {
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
fn what_only_arrow_records_is_read_and_kept() {
    let columns = [
        ("wait", array(DurationMillisecondArray::from(vec![Some(-1500), None]))),
        ("since", array(TimestampSecondArray::from(vec![-1, 86_400]).with_timezone("Asia/Tokyo"))),
        ("clock", array(Time32SecondArray::from(vec![61, 0]))),
        ("owed", array(Decimal128Array::from(vec![-5, 10_i128.pow(30)]).with_precision_and_scale(38, 3).unwrap())),
        ("x", array(UInt64Array::from(vec![u64::MAX, 2]))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let sample = file(&batch, Compression::SNAPPY);
    let expected = [
        "-PT1.5S,1969-12-31T23:59:59Z,00:01:01,-0.005,18446744073709551615,",
        ",1970-01-02T00:00:00Z,00:00:00,1000000000000000000000000000.000,2,",
    ];
    let text = sample.text("x", "out.csv");
    assert_eq!(text.lines().skip(1).map(|row| &row[..=row.rfind(',').unwrap()]).collect::<Vec<_>>(), expected);
    assert_eq!(&written(&sample, "x")[..5], batch.columns());
}

/// A column of lists of lists, with nulls and empty lists at each depth, and its rows in JSON.
fn nested(rows: usize) -> (RecordBatch, Vec<serde_json::Value>) {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut lists = builder::ListBuilder::new(builder::ListBuilder::new(builder::Int32Builder::new()));
    let mut row = || {
        let inner = |rng: &mut fastrand::Rng| (0..rng.u8(..3)).map(|_| rng.bool().then(|| rng.i32(..))).collect();
        let row: Option<Vec<Option<Vec<Option<i32>>>>> =
            (rng.u8(..5) > 0).then(|| (0..rng.u8(..4)).map(|_| (rng.u8(..4) > 0).then(|| inner(rng))).collect());
        lists.append_option(row.clone());
        row.map_or(serde_json::Value::Null, |row| serde_json::to_string(&row).unwrap().into())
    };
    let spelt = (0..rows).map(|_| row()).collect();
    let columns = [("lists", array(lists.finish())), ("x", array(Int32Array::from_iter_values(0..rows as i32)))];
    (RecordBatch::try_from_iter(columns).unwrap(), spelt)
}

#[test]
fn nested_lists_keep_their_rows_across_row_groups() {
    let (batch, spelt) = nested(12_000);
    let sample = file(&batch, Compression::SNAPPY);
    let rows: Vec<serde_json::Value> = serde_json::from_str(&sample.text("x", "out.json")).unwrap();
    assert!(rows.iter().map(|row| &row["lists"]).eq(&spelt));
    assert!(&written(&sample, "x")[..2] == batch.columns());
}

#[test]
fn the_lists_of_old_writers_are_read() {
    let schema = "message m { repeated int32 bare; required group two (LIST) { repeated int32 element; }
        required group named (LIST) { repeated group array { required int32 a; } } required int32 x; }";
    let schema = Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    while let Some(mut column) = group.next_column().unwrap() {
        let leaf = column.typed::<parquet::data_type::Int32Type>();
        let is_list = leaf.get_descriptor().max_rep_level() > 0;
        leaf.write_batch(&[1, 2], is_list.then_some(&[1, 1, 0]), is_list.then_some(&[0, 1, 0])).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    let expected = r#"bare,two,named,x,half
"[1,2]","[1,2]","[{""a"":1},{""a"":2}]",1,0.5
"[]","[]","[]",2,1.0
"#;
    assert_eq!(Sample::new(writer.into_inner().unwrap()).text("x", "out.csv"), expected);
}

#[test]
fn a_null_array_that_is_padded_to_its_size_is_one_row() {
    let schema = "message m { optional group c (LIST) { repeated group list { optional int32 element; } }
        required int32 x; }";
    let schema = Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    while let Some(mut column) = group.next_column().unwrap() {
        let leaf = column.typed::<parquet::data_type::Int32Type>();
        match leaf.get_descriptor().max_rep_level() {
            0 => leaf.write_batch(&[2, 4, 6], None, None),
            _ => leaf.write_batch(&[1, 2, 3], Some(&[3, 3, 0, 0, 3, 2]), Some(&[0, 1, 0, 1, 0, 1])),
        }
        .unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    let sample = Sample::new(writer.into_inner().unwrap());
    assert_eq!(sample.text("x", "out.csv"), "c,x,half\n\"[1,2]\",2,1.0\n,4,2.0\n\"[3,null]\",6,3.0\n");
    let rows = [Some([Some(1), Some(2)]), None, Some([Some(3), None])];
    let lists = written(&sample, "x").remove(0);
    let rows = ListArray::from_iter_primitive::<Int32Type, _, _>(rows);
    assert!(lists.as_any().downcast_ref::<ListArray>().unwrap().iter().eq(rows.iter()));
}

#[test]
fn a_damaged_file_gives_a_table_or_a_message() {
    wald_table::hush_decoders();
    let sound = std::fs::read(&file(&nested(40).0, Compression::UNCOMPRESSED).input).unwrap();
    let rng = &mut fastrand::Rng::with_seed(2);
    let mut refused = 0;
    for _ in 0..400 {
        let mut bytes = sound.clone();
        bytes[rng.usize(5..sound.len())] ^= 1 << rng.u8(..8);
        let sample = Sample::new(bytes);
        refused += ["out.csv", "out.parquet"].iter().filter(|name| sample.write("x", name).is_err()).count();
    }
    assert!((1..800).contains(&refused));
}

#[test]
fn a_damaged_file_prints_no_panic() {
    let test = ["--exact", "columnar::a_damaged_file_gives_a_table_or_a_message", "--nocapture"];
    let run = std::process::Command::new(std::env::current_exe().unwrap()).args(test).output().unwrap();
    assert!(String::from_utf8_lossy(&run.stdout).contains("1 passed"));
    assert_eq!(String::from_utf8_lossy(&run.stderr), "");
}

#[test]
fn a_page_is_held_to_its_checksum() {
    let schema = parquet::schema::parser::parse_message_type("message m { required int32 x; }").unwrap();
    let with_checksum = |checksum: [u8; 5]| {
        // The library writes no checksums, so this is a page by hand: a header in Thrift, and one plain value.
        let page =
            [&[0x15, 0, 0x15, 8, 0x15, 8, 0x15], &checksum[..], &[0x1c, 0x15, 2, 0x15, 0, 0x15, 6, 0x15, 6, 0, 0]];
        let page = [&page.concat()[..], &7_i32.to_le_bytes()].concat();
        let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema.clone()), Default::default()).unwrap();
        let size = page.len() as i64;
        let metadata = parquet::file::metadata::ColumnChunkMetaData::builder(writer.schema_descr().column(0));
        let metadata = metadata.set_num_values(1).set_total_compressed_size(size).build().unwrap();
        let closed = parquet::column::writer::ColumnCloseResult {
            bytes_written: size as u64,
            rows_written: 1,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        let mut group = writer.next_row_group().unwrap();
        group.append_column(&bytes::Bytes::from(page), closed).unwrap();
        group.close().unwrap();
        Sample::new(writer.into_inner().unwrap()).read("x")
    };
    assert_eq!(numbers(&with_checksum([0xb5, 0xe1, 0xe0, 0xb6, 0x8]).unwrap(), 0), [7.0]);
    assert_refused(with_checksum([0x80, 0x80, 0x80, 0x80, 1]), &["checksum"]);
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
    put("year=9/site=__HIVE_DEFAULT_PARTITION__/part.parquet", array(Int32Array::from(vec![Some(1), None])));
    std::fs::write(sample.input.join("_SUCCESS"), "").unwrap();
    assert_eq!(sample.text("x", "out.csv"), "x,year,site,half\n1,9,,0.5\n,9,,\n4,10,a b,2.0\n");
    assert_eq!(numbers(&sample.read("year").unwrap(), 0), [9.0, 9.0, 10.0]);
    assert_eq!(&written(&sample, "x")[0], &array(Int32Array::from(vec![Some(1), None, Some(4)])));
    put("year=11/site=c/part.parquet", array(StringArray::from(vec!["1"])));
    assert_refused(sample.open("x"), &["differ in the type of the column `x`"]);
}

/// A file with these values in `c`, beside the numbers `x`.
pub fn column(values: impl Array + 'static) -> Sample {
    let x = array(Int32Array::from(vec![2; values.len()]));
    let columns = [("c", array(values), true), ("x", x, false)];
    file(&RecordBatch::try_from_iter_with_nullable(columns).unwrap(), Compression::SNAPPY)
}

/// The cells of `c` in CSV.
pub fn cells(sample: &Sample) -> Vec<String> {
    sample.text("x", "out.csv").lines().skip(1).map(|row| row.strip_suffix(",2,1.0").unwrap().into()).collect()
}

#[test]
fn times_beyond_the_clock_and_the_calendar_are_still_times() {
    let times = Time64MicrosecondArray::from(vec![86_400_000_000, 90_000_000_000, -5_000_001]);
    assert_eq!(cells(&column(times)), ["24:00:00", "25:00:00", "-00:00:05.000001"]);
    let dates = Date32Array::from(vec![i32::MAX, -i32::MAX, i32::MAX - 1, -719_529]);
    assert_eq!(cells(&column(dates)), ["\"infinity\"", "\"-infinity\"", "+5881580-07-10", "-0001-12-31"]);
    let moments = TimestampMicrosecondArray::from(vec![i64::MAX, i64::MAX - 1]).with_timezone("UTC");
    assert_eq!(cells(&column(moments)), ["\"infinity\"", "+294247-01-10T04:00:54.775806Z"]);
    assert_eq!(cells(&column(DurationSecondArray::from(vec![-i64::MAX]))), ["-PT9223372036854775807S"]);
}

#[test]
fn a_list_of_floats_is_json() {
    let floats = [1.5, f64::NAN, f64::INFINITY, f64::NEG_INFINITY].map(Some);
    let lists = ListArray::from_iter_primitive::<types::Float64Type, _, _>([Some(floats)]);
    assert_eq!(cells(&column(lists)), [r#""[1.5,null,""inf"",""-inf""]""#]);
}

#[test]
fn a_float32_is_the_number_that_it_prints_as() {
    let mut sample = column(Float32Array::from(vec![0.1, -999.9, 3.0, 1.2345678e9, 1e-40, f32::INFINITY]));
    sample.options.missing = vec!["-999.9".into()];
    assert_same(numbers(&sample.read("c").unwrap(), 0), &[0.1, f64::NAN, 3.0, 1.2345678e9, 1e-40, f64::INFINITY]);
}

#[test]
fn bytes_are_labels_and_never_numbers() {
    let sample = column(BinaryArray::from_vec(vec![b"12", b"\x1e\x30"]));
    assert_refused(sample.read("c"), &["`c`", "bytes"]);
    assert_refused(sample.read("#c"), &["`c`", "bytes"]);
    assert_eq!(sample.read("?c").unwrap().columns[0], labels(&[0, 1], &["3132", "1e30"]));
}

/// A file with the integers of 128 bits that Polars writes, and Arrow cannot.
fn long_integers(values: [i128; 3], is_signed: bool) -> Sample {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use polars_arrow_format::ipc::{self, planus::Builder};
    let type_ = Some(ipc::Type::Int(Box::new(ipc::Int { bit_width: 128, is_signed })));
    let fields = Some(vec![ipc::Field { name: Some("c".into()), type_, ..Default::default() }]);
    let header = Some(ipc::MessageHeader::Schema(Box::new(ipc::Schema { fields, ..Default::default() })));
    let hint = BASE64_STANDARD.encode(Builder::new().finish(ipc::Message { header, ..Default::default() }, None));
    let schema = parquet::schema::parser::parse_message_type("message m { required fixed_len_byte_array(16) c; }");
    let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema.unwrap()), Default::default()).unwrap();
    writer.append_key_value_metadata(KeyValue::new("ARROW:schema".into(), hint));
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let values = values.map(|value| value.to_le_bytes().to_vec().into());
    column.typed::<parquet::data_type::FixedLenByteArrayType>().write_batch(&values, None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    Sample::new(writer.into_inner().unwrap())
}

fn footer(sample: &Sample, spec: &str) -> ParquetMetaData {
    let bytes = bytes::Bytes::from(sample.write(spec, "out.parquet").unwrap());
    ParquetMetaDataReader::new().parse_and_finish(&bytes).unwrap()
}

#[test]
fn integers_of_128_bits_are_numbers() {
    let (signed, unsigned) = (long_integers([1, 256, -2], true), long_integers([1, 256, -2], false));
    assert_eq!(signed.text("c", "out.csv"), "c,half\n1,0.5\n256,128.0\n-2,-1.0\n");
    assert_eq!(numbers(&unsigned.read("c").unwrap(), 0), [1.0, 256.0, 2_f64.powi(128)]);
    // Bounds in the order of the bytes would make a filter skip rows that match.
    assert!(footer(&signed, "c").row_group(0).column(0).statistics().is_none());
}

#[test]
fn categories_claim_no_order_and_no_single_dictionary() {
    let batch = mixed().project(&[0, 3]).unwrap();
    let mut schema = (*batch.schema()).clone();
    schema.fields = vec![schema.field(0).clone().with_dict_is_ordered(true), schema.field(1).clone()].into();
    let pandas = r#"{"columns":[{"name":"group","pandas_type":"categorical","metadata":{"ordered":true}}]}"#;
    let mut writer = ArrowWriter::try_new(Vec::new(), Arc::new(schema), None).unwrap();
    writer.append_key_value_metadata(KeyValue::new("pandas".into(), pandas.to_owned()));
    writer.write(&batch).unwrap();
    let bytes = bytes::Bytes::from(Sample::new(writer.into_inner().unwrap()).write("x", "out.parquet").unwrap());
    let schema = parquet::arrow::arrow_reader::ArrowReaderMetadata::load(&bytes, Default::default()).unwrap();
    assert_eq!(schema.schema().field(0).dict_is_ordered(), Some(false));
    let pandas: serde_json::Value = serde_json::from_str(schema.schema().metadata().get("pandas").unwrap()).unwrap();
    let plain = serde_json::json!({"name": "group", "pandas_type": "object", "numpy_type": "object", "metadata": null});
    assert_eq!(pandas["columns"][0], plain);
}
