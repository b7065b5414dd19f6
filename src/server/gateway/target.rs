//! Where a request goes. The host is always the upstream's, and the path always lies under the upstream's.

use std::str::FromStr;

use anyhow::{Context, ensure};
use http::Uri;
use percent_encoding::percent_decode_str;

use crate::api::error::{Error, Result};

const VERSION: &str = "/v1";
/// OpenAI's SDKs ask for these without a version, which they expect in the base URL.
const RESOURCES: &str = "audio batches chat completions containers conversations embeddings evals files fine_tuning \
    images messages models moderations realtime responses uploads vector_stores videos";

/// The URL of the upstream, without a slash at its end.
#[derive(Clone)]
pub struct BaseUrl {
    origin: String,
    path: String,
}

impl FromStr for BaseUrl {
    type Err = anyhow::Error;

    /// No error repeats the URL, which may hold a key.
    fn from_str(text: &str) -> anyhow::Result<Self> {
        let form = "write it as https://api.openai.com/v1";
        let url: Uri = text.trim().parse().with_context(|| format!("it is no URL; {form}"))?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (url.scheme_str(), url.authority()) else {
            anyhow::bail!("it must start with http:// or https://; {form}");
        };
        ensure!(
            !authority.as_str().contains('@') && url.query().is_none(),
            "it must have no user, password or query; the agent sends its own key, which is passed on"
        );
        ensure!(
            !authority.host().is_empty() && (authority.port().is_some() || authority.as_str() == authority.host()),
            "its host or port is not valid; {form}"
        );
        Ok(Self { origin: format!("{scheme}://{authority}"), path: url.path().trim_end_matches('/').to_owned() })
    }
}

impl std::fmt::Display for BaseUrl {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}{}", self.origin, self.path)
    }
}

impl BaseUrl {
    pub fn is_https(&self) -> bool {
        self.origin.starts_with("https:")
    }

    /// The upstream's URL for what a caller asked of the gateway.
    pub fn join(&self, asked: &Uri) -> Result<Uri> {
        let path = asked.path();
        if !path.starts_with('/') || has_parent_segment(path) {
            return Err(Error::invalid("the path must start with a slash, and have no `..`"));
        }
        // Anthropic's SDKs add a version of their own, even to a base URL that has one.
        let mut bare = path;
        while let Some(rest) = bare.strip_prefix(VERSION).filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            bare = rest;
        }
        let needs_version = bare != path || (self.path.is_empty() && is_resource(bare));
        let version = if needs_version && !self.path.ends_with(VERSION) { VERSION } else { "" };
        let mut url = format!("{self}{version}{bare}");
        if let Some(query) = asked.query() {
            url.push('?');
            url.push_str(query);
        }
        url.try_into().map_err(|_| Error::invalid("the path is too long"))
    }
}

fn is_resource(path: &str) -> bool {
    RESOURCES.split(' ').any(|resource| path.split('/').nth(1) == Some(resource))
}

/// Servers differ in what they decode and where they split, so every reading counts.
fn has_parent_segment(path: &str) -> bool {
    percent_decode_str(path).decode_utf8_lossy().split(['/', '\\', ';']).any(|segment| segment == "..")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn join(base: &str, asked: &str) -> Result<String> {
        let base: BaseUrl = format!("https://up.example{base}").parse().unwrap();
        Ok(base.join(&asked.parse().unwrap())?.to_string().replacen("https://up.example", "", 1))
    }

    #[test]
    fn the_version_stands_once_whichever_side_gives_it() {
        for base in ["", "/", "/v1", "/v1/"] {
            for asked in ["/messages?beta=true", "/v1/messages?beta=true", "/v1/v1/messages?beta=true"] {
                assert_eq!(join(base, asked).unwrap(), "/v1/messages?beta=true", "{base} {asked}");
            }
        }
    }

    #[test]
    fn other_paths_are_appended_as_they_are() {
        for (base, asked, expected) in [
            ("", "/health", "/health"),
            ("", "/v1beta/models", "/v1beta/models"),
            ("", "//other.example/x", "//other.example/x"),
            ("/v1beta/openai", "/chat/completions", "/v1beta/openai/chat/completions"),
            ("/anthropic", "/v1/messages", "/anthropic/v1/messages"),
            ("/openai/v1", "/v1/files/a..b", "/openai/v1/files/a..b"),
        ] {
            assert_eq!(join(base, asked).unwrap(), expected);
        }
    }

    #[test]
    fn no_path_leads_out_of_the_upstreams() {
        for asked in ["/../admin", "/v1/%2e%2E/admin", "/v1/..%2fadmin", "/v1/..%5cadmin", "/v1/..;/admin", "*"] {
            assert!(join("/v1", asked).is_err(), "{asked}");
        }
    }
}
