//! One system call for all the replies that a connection has ready.
//!
//! h2 flushes after each message of 256 bytes or more, and for a small call that write is a third of the work.

use std::{
    future::poll_fn,
    io::{self, IoSlice},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, BufWriter, ReadBuf};

use crate::api::limits::KIB;

const BUFFER_BYTES: usize = 16 * KIB;

/// A stream that ignores flushes. What is written to it goes out through [`Corked::flushing`].
pub struct Corked<S>(Arc<Mutex<BufWriter<S>>>);

impl<S: AsyncWrite + Unpin> Corked<S> {
    /// One handle for the protocol to use, and one to flush with.
    pub fn pair(stream: S) -> (Self, Self) {
        let shared = Arc::new(Mutex::new(BufWriter::with_capacity(BUFFER_BYTES, stream)));
        (Self(shared.clone()), Self(shared))
    }

    /// Runs the protocol, and flushes whenever it has nothing more to do. Gives `None` if the stream fails.
    ///
    /// While it `expects_more` replies, the tasks that are ready go first. Tokio would else run this one after each.
    pub async fn flushing<F: Future>(
        &self,
        mut protocol: Pin<&mut F>,
        expects_more: impl Fn() -> bool,
    ) -> Option<F::Output> {
        let mut has_yielded = false;
        poll_fn(|context| {
            let polled = protocol.as_mut().poll(context);
            has_yielded = !has_yielded && polled.is_pending() && expects_more() && !self.0.lock().buffer().is_empty();
            if has_yielded {
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            match (polled, self.with(|stream| stream.poll_flush(context))) {
                (Poll::Pending, Poll::Ready(Err(_))) => Poll::Ready(None),
                (polled, _) => polled.map(Some),
            }
        })
        .await
    }

    fn with<T>(&self, operation: impl FnOnce(Pin<&mut BufWriter<S>>) -> T) -> T {
        operation(Pin::new(&mut self.0.lock()))
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncRead for Corked<S> {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        self.with(|stream| stream.poll_read(context, into))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Corked<S> {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.with(|stream| stream.poll_write(context, bytes))
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.with(|stream| stream.poll_write_vectored(context, slices))
    }

    /// Else hyper would copy each reply into a buffer of its own, where it holds no room.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.with(|stream| stream.poll_shutdown(context))
    }
}

#[cfg(test)]
mod tests {
    use std::{future::pending, pin::pin};

    use futures_util::FutureExt;
    use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};

    use super::*;

    #[tokio::test]
    async fn flushed_writes_go_out_together_once_the_protocol_waits() {
        let (near, mut far) = duplex(64);
        let (mut stream, cork) = Corked::pair(near);
        let mut received = [0; 64];
        for reply in ["one", "two"] {
            stream.write_all(reply.as_bytes()).await.unwrap();
            stream.flush().await.unwrap();
        }
        assert!(far.read(&mut received).now_or_never().is_none());

        assert!(cork.flushing(pin!(pending::<()>()), || false).now_or_never().is_none());

        let count = far.read(&mut received).await.unwrap();
        assert_eq!(&received[..count], b"onetwo");
    }

    #[tokio::test]
    async fn a_slow_reader_gets_the_end_of_a_reply_while_the_protocol_is_idle() {
        let (near, mut far) = duplex(7);
        let (mut stream, cork) = Corked::pair(near);
        let reply: Vec<_> = (0..=255).cycle().take(3 * BUFFER_BYTES + 100).collect();
        let mut received = vec![0; reply.len()];
        let protocol = pin!(async {
            for part in reply.chunks(1000) {
                stream.write_all(part).await.unwrap();
            }
            pending::<()>().await
        });

        tokio::select! {
            _ = cork.flushing(protocol, || true) => panic!("the stream failed"),
            read = far.read_exact(&mut received) => assert_eq!(read.unwrap(), reply.len()),
        }

        assert_eq!(received, reply);
    }
}
