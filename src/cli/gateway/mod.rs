//! `evidenced gateway`.

mod record;

use std::{net::SocketAddr, pin::pin, time::Duration};

use anyhow::Context;
use clap::ValueEnum;
use tokio::signal::unix::{SignalKind, signal};

use self::record::Record;
use super::{
    Answer,
    config::Config,
    connect::Target,
    erase::Retention,
    serve::{self, Log, Tls},
};
use crate::{
    checks::exchange::{Mode, Policy},
    server::{
        Settings,
        gateway::{self, Gateway},
    },
};

/// Check an agent's replies on their way from the model
///
/// Make the gateway's address the agent's base URL. It checks the replies of OpenAI's Chat Completions and Responses
/// APIs and of Anthropic's Messages API, and passes everything else through. Beyond loopback, callers send
/// `evidenced-key: KEY`, with a harness key that `evidenced keys create` makes. The gateway's own key works too: it is
/// EVIDENCED_KEY, or else the one in <database>.key.
///
/// Errors: 400, 401 and 403 refuse a request for its path, its headers or its key. 413 means that a request to one of
/// the three APIs is over 32 MiB, before or after decompression. 426 refuses a WebSocket, whose replies could not be
/// checked; Codex then uses HTTP. 502 means that the upstream cannot be reached, broke off, redirected, or sent a
/// response that cannot be unpacked or is over 64 MiB. 503 means that the gateway is at capacity, a named key could not
/// be checked, or the request took over a minute to arrive. 504 means that the upstream was silent for longer than
/// --timeout. When a caller disconnects, its upstream call and its check are cancelled.
///
/// The messages of these errors start with "evidenced gateway". The gateway serves 4,096 connections at once.
///
/// Keys: the record's server checks a named key on every request, and must answer within two seconds. A reply whose key
/// was revoked while it was under way is delivered, but not recorded. A read-only key opens /metrics and no other path,
/// and a harness key does not open /metrics.
///
/// Streams: besides tool calls, `correct` holds the text of structured output, of a reply in JSON, and of a request
/// with several choices or with Anthropic's `thread`. If the upstream breaks off, held text is dropped and the caller
/// gets an error event. A comment is sent after five seconds of silence. The comments `evidenced-verdict` and
/// `evidenced-run` come before the last event.
///
/// Memory: the requests and responses that are held share 384 MiB, of which 64 MiB are reserved for bodies of up to 256
/// KiB. Each call also holds its parsed conversation, which is about as large as its request. Bodies on other paths are
/// streamed, and can have any size. Conversations of 16 KiB to 8 MiB are cached in about 256 MiB, until five minutes
/// after their last use, so that only new messages are read. An entry serves only the same caller with the same
/// history, byte for byte, and never changes a verdict.
///
/// The record: waiting records share another 128 MiB, and in a burst callers wait for room there. A new run's id is
/// left out of the response's headers if its record takes over a second, or over 250 ms for a stream. A stream's last
/// event waits for the record. When a gateway that holds the database stops, the next one that records in it takes it
/// over. A record is lost if a server that answers other calls does not take it for two minutes. If the run that
/// evidenced-run names is closed or erased, or has another key or another value of a label, the exchange goes into one
/// with a suffix, such as ticket-7~5c1e09ab, and the response's header gives that id.
///
/// Metrics: each name at /metrics starts with evidenced_gateway_. replies_total counts the responses of the three APIs
/// by verdict, and passed_through_total the requests for other paths. mentions_total counts mentions by kind, status
/// and rule, and corrections_total the times that the model was asked again. errors_total and upstream_errors_total
/// count the gateway's and the upstream's errors by status. record_failures_total counts lost records,
/// slow_records_total those that a reply did not wait for, and history_failures_total the histories that could not be
/// read from the record. check_seconds is the time to read and check a response. held_bytes is the memory for requests
/// and responses, and cached_bytes that for recent conversations.
///
/// On SIGHUP it reads --config again for its checks, and keeps the old settings if the file is bad.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced gateway --upstream https://api.openai.com/v1")]
pub struct Args {
    /// The base URL of the model's API
    ///
    /// If it has no path or ends in /v1, the agent's base URL works with or without /v1. For any other path, such as
    /// /v1beta/openai, give the agent the gateway's address with no path.
    ///
    /// The system or SSL_CERT_FILE must trust its certificate. An https upstream is called through the proxy in
    /// HTTPS_PROXY or ALL_PROXY, unless NO_PROXY names it. The proxy's own URL must be plain http. A path with `..` and
    /// a request to act as a forward proxy are refused, and a redirect is an error.
    ///
    /// The `evidenced-` headers are never sent to it. All other end-to-end headers pass in both directions, and so do
    /// its errors. A request may be compressed with gzip, deflate or zstd. For the three APIs, Accept-Encoding is
    /// narrowed to gzip and deflate, and a stream is requested without compression.
    #[arg(long, value_name = "URL", env = "EVIDENCED_UPSTREAM", hide_env_values = true)]
    upstream: String,
    /// The address to listen on
    #[arg(long, value_name = "ADDR", env = "EVIDENCED_GATEWAY_LISTEN", default_value = "127.0.0.1:8871", value_parser = serve::address)]
    listen: SocketAddr,
    /// What becomes of a reply that fails its check
    ///
    /// A correction repeats the request with the failed reply and the feedback at its end, and is checked against the
    /// original conversation. If the upstream fails during it, that is logged, and the tries count as used up. Of
    /// several choices, those that pass are kept, and the others are asked for again in one request. In a stream, the
    /// new text is checked as a whole, and loses the sentences at its start that the user already has.
    ///
    /// If a response has both words and calls, only the words are written again, and the calls are delivered once. A
    /// call with an invented argument gets no new try if the vendor has already run a tool for the response, or keeps
    /// it in a `conversation` or a thread. `correct` then delivers the calls and records the fault, and `block` refuses
    /// them.
    ///
    /// In the Responses API, the words that were really delivered are remembered for a day, in up to 32 MiB of memory.
    ///
    /// If the model answers through `final_result` or `final_answer`, the arguments are the reply. It is asked to call
    /// that tool again, and the first call gets the new arguments. With Anthropic's thinking, the agent gets that of
    /// the first try, whose signature fits the history that it will send. Text before a thinking block is never
    /// replaced, and gets the notice in a block of its own.
    ///
    /// In the Responses API, a corrected response has the id of its last try where it can, and the vendor's history
    /// then holds the failed reply, the feedback and the correction. A stream and a response with tool calls keep the
    /// first try's id, so a later request that names the response, its message or its call is told what the user really
    /// got. If the delivered calls are a correction's, that request goes on from the correction's id instead. Reasoning
    /// that went out before a withheld call is left out of later requests, since the vendor refuses it without that
    /// call.
    ///
    /// `block` refuses a request that has `background` without `stream`, because its reply would be fetched later. It
    /// holds a stream's headers for ten seconds. Until then an error has its usual status, and afterwards it comes as
    /// the vendor's error event. For Anthropic, "(This reply was withheld.)" comes before a refusal, which keeps Claude
    /// Code from sending the request again.
    #[arg(long, value_name = "MODE", env = "EVIDENCED_ON_FAILURE", default_value = "correct")]
    on_failure: OnFailure,
    /// Let a correction make the call that the model had only talked about
    ///
    /// Without this, a correction has `tool_choice` set to none. For OpenAI's APIs it also loses MCP servers, approvals
    /// and the tools that the vendor runs. A try that calls a tool anyway, or writes a call as text, counts as failed,
    /// and the agent never sees it. If a server of Chat Completions ignores or refuses `tool_choice`, the next try goes
    /// without tools.
    ///
    /// With this, a try may also call a tool that only reads. A call is still refused if the vendor runs the tool, or
    /// the request is for Anthropic and has any such tool; if a call of that tool has succeeded or has no result yet,
    /// anywhere in the conversation; if part of the history cannot be seen; if the first response had tool calls; or if
    /// the request's `tool_choice` rules it out.
    #[arg(long)]
    allow_calls: bool,
    /// Let a request weaken `--on-failure block` with the header evidenced-on-failure
    #[arg(long)]
    allow_unblocking: bool,
    /// How long the upstream may be silent
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[command(flatten)]
    target: Target,
    /// Keep nothing
    #[arg(long, conflicts_with = "server")]
    no_record: bool,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    retention: Retention,
    #[command(flatten)]
    tls: Tls,
    #[command(flatten)]
    log: Log,
}

#[derive(Clone, Copy, ValueEnum)]
enum OnFailure {
    /// Ask the model again, twice at most, and then deliver the reply with a notice
    Correct,
    /// Ask the model again, twice at most, and then answer with an error
    Block,
    /// Deliver the reply untouched
    Observe,
}

impl Args {
    pub async fn run(self) -> anyhow::Result<Answer> {
        self.log.start();
        let upstream = self.upstream.parse().context("cannot use --upstream")?;
        let network = self.tls.settings(self.listen);
        network.check()?;
        let settings = self.config.load()?;
        let record = if self.no_record { Record::default() } else { Record::open(&self.target, &settings).await? };
        if let Some(server) = record.own_server() {
            self.retention.start(server);
        } else if self.retention.retain.is_some() {
            tracing::warn!(
                "--retain has no effect, since this gateway holds no database; give it to the record's server"
            );
        }
        let mode = match self.on_failure {
            OnFailure::Correct => Mode::Correct,
            OnFailure::Block => Mode::Block,
            OnFailure::Observe => Mode::Observe,
        };
        let options = gateway::Options {
            upstream,
            timeout: Duration::from_secs(self.timeout.into()),
            policy: Policy { mode, allow_calls: self.allow_calls, settings },
            allows_unblocking: self.allow_unblocking,
            key: record.key()?,
            recorder: record.recorder.clone(),
        };
        let served = serve_until_stopped(options, &network, &self.config).await;
        record.close().await;
        served.map(|()| Answer::Yes)
    }
}

async fn serve_until_stopped(options: gateway::Options, network: &Settings, config: &Config) -> anyhow::Result<()> {
    let (stopped, upstream) = (serve::stop_signal()?, options.upstream.clone());
    let (mut stopped, mut hang_ups) = (pin!(stopped), signal(SignalKind::hangup())?);
    let gateway = Gateway::start(options, network).await?;
    tracing::info!("the upstream is {upstream}");
    tracing::info!("the gateway is at {}", gateway.url());
    loop {
        tokio::select! {
            () = &mut stopped => break,
            _ = hang_ups.recv() => match config.load() {
                Ok(settings) => {
                    gateway.use_settings(settings);
                    tracing::info!("the settings are reloaded");
                }
                Err(error) => tracing::error!("the settings stay as they were: {error:#}"),
            },
        }
    }
    tracing::info!("finishing the calls under way");
    gateway.stop().await;
    Ok(())
}
