//! From a database and some keys to a node that has caught up. The first node founds the cluster.

use std::{fs, os::unix::fs::MetadataExt, path::Path, sync::Arc};

use anyhow::{Context, ensure};
use hmac::{Hmac, KeyInit, Mac};
use rusqlite::Connection;
use sha2::Sha256;
use tokio_util::task::AbortOnDropHandle;

use super::{
    Interruption, Node, Postgres, Settings,
    head::Head,
    log::Log,
    members,
    postgres::Values,
    random_id,
    snapshot::{self, LocalSnapshot},
};
use crate::{
    api::seal::KeySet,
    engine::{
        executor::{Executor, Key, Options},
        signing::{self, SharedKey, Signer},
        store::{
            file::{self, FORMAT},
            lock::Lock,
            membership::{self, Membership, Position},
            sidecar::beside,
        },
    },
};

/// What every node of a cluster must have in common.
pub(super) struct Identity {
    cluster: i64,
    format: i32,
    key_check: String,
    public_keys: String,
    public_keys_signature: String,
    founded_from: i64,
}

/// Returns once the node has the log, and has erased what was erased while it was away.
pub async fn join(lock: Arc<Lock>, settings: &Settings, options: Options) -> anyhow::Result<Arc<Node>> {
    let log = Arc::new(Log::new(Postgres::new(settings.postgres.clone()), lock.database().to_owned()));
    snapshot::delete_leftovers(&log.database)?;
    let identity = Identity::read(&log.postgres).await?;
    if let Some(identity) = &identity {
        identity.admit(&log.database, options.key.as_ref(), settings.signing_key.as_ref())?;
    }
    settings.signing_key.iter().try_for_each(|key| key.keep_beside(&log.database))?;
    let mut connection = file::open(&log.database)?;
    let founded_from = match identity {
        Some(identity) => identity.founded_from,
        None => found(&log, &mut connection, options.key.as_ref()).await?,
    };
    let (own, head) = (Membership::of(&connection)?, Head::read(&log.postgres).await?);
    match own {
        Some(own) => head.ensure_includes(&log.postgres, &settings.url, own.cluster, own.position).await?,
        None => ensure!(
            [0, founded_from].contains(&membership::last_write(&connection)?),
            "{} has data of its own, and this PostgreSQL database already has a cluster; to join that, choose another --db, or to serve this data, start the cluster anew",
            log.database.display()
        ),
    }

    let seed = own.map_or_else(random_id, |own| Ok(own.seed))?;
    // A copy of a member's file is one more place that an erasure must reach, and so another member.
    let id = seed ^ (fs::metadata(&log.database)?.ino().cast_signed() & i64::MAX);
    let scrubbed = members::register(&log.postgres, id, &settings.url, &describe(settings, &options)).await?;
    let shared = log.clone();
    let _present =
        AbortOnDropHandle::new(tokio::spawn(async move { members::keep_joining(&shared.postgres, id).await }));
    let (membership, scrubbed) = match own {
        Some(own) if own.position.number == head.number || log.has_entry(own.position.number + 1).await? => {
            (own, scrubbed)
        }
        _ => (snapshot::install(&log.postgres, &log.database, &mut connection, seed).await?, 0),
    };
    drop(connection);

    let executor = Arc::new(Executor::open(lock, Options { log: Some(log.clone()), ..options })?);
    let node = Arc::new(Node::new(executor.clone(), log, membership.cluster, id, scrubbed, settings.clone()));
    if let Err(error) = node.prepare().await {
        executor.close().await;
        return Err(error);
    }
    Ok(node)
}

/// The settings that should be the same on every node.
fn describe(settings: &Settings, options: &Options) -> String {
    let retain = settings.retain.map_or("no --retain".to_owned(), |period| format!("--retain {}s", period.as_secs()));
    match options.reply_settings.summary() {
        Some(file) => format!("{retain} and a --config with the SHA-256 {}", file.sha256),
        None => format!("{retain} and no --config"),
    }
}

/// Makes the database the cluster's first state, and returns the time of its last write.
async fn found(log: &Log, connection: &mut Connection, key: Option<&Key>) -> anyhow::Result<i64> {
    let Log { postgres, database, .. } = log;
    ensure!(
        Membership::of(connection)?.is_none(),
        "{} belongs to a cluster, but this PostgreSQL database has none; correct --cluster, or start a cluster anew from an `evidenced backup` of it",
        database.display()
    );
    let position = Position { term: random_id()?, number: 0 };
    let membership = Membership { cluster: random_id()?, seed: random_id()?, position };
    let (key_check, public_keys) = (key_check(database, key, membership.cluster)?, Signer::open(database)?.jwks());
    let signature = SharedKey::kept_beside(database)?.context("the signing key is gone")?.vouch_for(&public_keys)?;
    let last_write = membership::last_write(connection)?;

    postgres.run_script(include_str!("schema.sql")).await?;
    let (snapshot, mut copy) = LocalSnapshot::of(database).await?;
    membership.save(&mut copy)?;
    let first = snapshot.upload(postgres, None).await?.ok_or(Interruption::Overtaken)?;
    let insert = "INSERT INTO evidenced_head
          (cluster, format, key_check, public_keys, public_keys_signature, term, snapshot, snapshot_bytes, founded_from)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING RETURNING cluster";
    let Membership { cluster, .. } = membership;
    let values: Values<'_> = &[
        &cluster,
        &(FORMAT as i32),
        &key_check,
        &public_keys,
        &signature,
        &position.term,
        &first.id,
        &first.bytes,
        &last_write,
    ];
    ensure!(!postgres.query(insert, values).await?.is_empty(), Interruption::Overtaken);
    tracing::info!("founded a cluster");
    membership.save(connection)?;
    Ok(last_write)
}

impl Identity {
    /// `None` if no cluster has been founded here.
    pub async fn read(postgres: &Postgres) -> anyhow::Result<Option<Self>> {
        if postgres.query("SELECT 1 WHERE to_regclass('evidenced_head') IS NOT NULL", &[]).await?.is_empty() {
            return Ok(None);
        }
        let select =
            "SELECT cluster, format, key_check, public_keys, public_keys_signature, founded_from FROM evidenced_head";
        let Some(row) = postgres.query(select, &[]).await?.pop() else { return Ok(None) };
        Ok(Some(Self {
            cluster: row.try_get(0)?,
            format: row.try_get(1)?,
            key_check: row.try_get(2)?,
            public_keys: row.try_get(3)?,
            public_keys_signature: row.try_get(4)?,
            founded_from: row.try_get(5)?,
        }))
    }

    /// Refuses a node with other keys or another format, and gives any other the public keys of earlier seals.
    fn admit(&self, database: &Path, key: Option<&Key>, signing_key: Option<&SharedKey>) -> anyhow::Result<()> {
        let format = self.format;
        ensure!(
            format == FORMAT as i32,
            "the cluster has format {format}, and this release writes format {FORMAT}; run the same release on every node"
        );

        // A node that lacks a key must not make one of its own.
        let (key_file, signing_file) = (beside(database, ".key"), signing::private_key_path(database));
        ensure!(
            (key.is_some() || fs::exists(&key_file)?) && key_check(database, key, self.cluster)? == self.key_check,
            "this node has no key, or not the cluster's key; give it the same EVIDENCED_KEY as the others, or copy their key's file to {}",
            key_file.display()
        );
        let signing_key = signing_key.cloned().map_or_else(|| SharedKey::kept_beside(database), |key| Ok(Some(key)))?;
        ensure!(
            signing_key.map(|key| key.vouch_for(&self.public_keys)).transpose()?.as_ref()
                == Some(&self.public_keys_signature),
            "this node has no signing key, or not the cluster's; give it the same EVIDENCED_SIGNING_KEY as the others, or copy their key's file to {}",
            signing_file.display()
        );
        let vouched = KeySet::parse(&self.public_keys).context("the cluster's public keys are damaged")?;
        signing::add_public_keys(database, &mut signing::public_keys(database)?, &vouched.keys).map(drop)
    }
}

fn key_check(database: &Path, key: Option<&Key>, cluster: i64) -> anyhow::Result<String> {
    let key = key.cloned().map_or_else(|| Key::kept_beside(database), Ok)?;
    let hash = Hmac::<Sha256>::new_from_slice(key.expose().as_bytes())?.chain_update(format!("cluster {cluster}"));
    Ok(const_hex::encode(hash.finalize().into_bytes()))
}
