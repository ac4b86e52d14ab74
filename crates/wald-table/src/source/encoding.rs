//! Text in other encodings, turned into UTF-8 without loss.

use super::store::Store;
use crate::error::show;
use crate::limits::CHUNK_BYTES;
use crate::text::split::count_line_ends;
use encoding_rs::{DecoderResult, Encoding, UTF_8};
use std::io;

/// The remedy for bytes that are not UTF-8.
pub const NAME_IT: &str = "Give the file's encoding, as in --encoding windows-1252, or save it as UTF-8.";

/// The encoding with this name, or with Python's spelling of it.
pub fn named(name: &str) -> Result<&'static Encoding, String> {
    let spellings = [name.into(), name.replace('_', "-"), name.replace(['-', '_'], ""), name.replace("-sig", "")];
    spellings.iter().find_map(|name: &String| Encoding::for_label_no_replacement(name.as_bytes())).ok_or_else(|| {
        format!(
            "there is no encoding {}. Give --encoding a name such as windows-1252, latin2 or shift_jis.",
            show(name)
        )
    })
}

/// The same text in UTF-8.
pub fn decode(store: Store, encoding: &'static Encoding) -> io::Result<Store> {
    if encoding == UTF_8 {
        return Ok(store);
    }
    let (mut decoder, mut at, mut line) = (encoding.new_decoder_with_bom_removal(), 0, 1);
    Store::collect(|out| {
        let block = store.read(at, CHUNK_BYTES)?;
        at += block.len() as u64;
        out.resize(decoder.max_utf8_buffer_length_without_replacement(block.len()).unwrap_or(0), 0);
        let (result, _, written) = decoder.decode_to_utf8_without_replacement(&block, out, at == store.len);
        out.truncate(written);
        line += count_line_ends(out);
        if result != DecoderResult::InputEmpty {
            let name = encoding.name();
            return Err(io::Error::other(format!("line {line} is not in {name}. Give its encoding with --encoding.")));
        }
        Ok(at < store.len)
    })
}
