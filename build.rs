//! Compiles the protos with `protox`, so that building needs no system `protoc`, and turns the word lists into constants.

use std::{collections::BTreeMap, env, error::Error, fs, path::PathBuf};

use prost::Message;

const FILES: [&str; 6] = [
    "evidence/v1/catalog_service.proto",
    "evidence/v1/evidence_service.proto",
    "evidence/v1/key_service.proto",
    "evidence/v1/run_service.proto",
    "evidence/v1/error.proto",
    "evidence/v1/export.proto",
];
const LANGUAGES: &str = "src/checks/language";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    println!("cargo::rerun-if-changed=data");
    println!("cargo::rerun-if-changed=console/public");
    println!("cargo::rerun-if-changed={LANGUAGES}");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out_dir.join("languages.rs"), word_lists()?)?;
    let descriptors = protox::compile(FILES, ["proto"])?;
    fs::write(out_dir.join("descriptors.bin"), descriptors.encode_to_vec())?;
    let mut messages = tonic_prost_build::Config::new();
    // Maps are ordered, so that equal messages have equal bytes.
    messages.enable_type_names().btree_map(["."]);
    // The server routes by one table for all transports, so only clients are generated.
    tonic_prost_build::configure().build_server(false).compile_fds_with_config(descriptors, messages)?;
    Ok(())
}

/// The Rust source of a slice with one `List` for each key of each language's file.
fn word_lists() -> Result<String, Box<dyn Error>> {
    let mut paths = fs::read_dir(LANGUAGES)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    let mut lists = String::new();
    for path in paths {
        let language = path.file_stem().unwrap_or_default();
        let tables: BTreeMap<String, BTreeMap<String, Vec<String>>> =
            toml::from_str(&fs::read_to_string(&path)?).map_err(|error| format!("{}: {error}", path.display()))?;
        for (table, keys) in tables {
            for (key, words) in keys {
                lists +=
                    &format!("List {{ language: {language:?}, table: {table:?}, key: {key:?}, words: &{words:?} }},");
            }
        }
    }
    Ok(format!("&[{lists}]"))
}
