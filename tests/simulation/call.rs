//! A call as a value, so that it can be sent again and compared with its reply.

use evidenced::api::{client::Client, error::Result, proto::*};

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The run that it is about, or empty.
    pub run_id: String,
    /// `None`: the key.
    pub token: Option<String>,
    /// The token is another run's.
    pub trespasses: bool,
    pub request: Request,
}

macro_rules! methods {
    ($($name:ident: $service:ident.$method:ident($request:ty) -> $response:ty;)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Request { $($name($request)),* }

        #[derive(Clone, Debug, PartialEq)]
        pub enum Reply { $($name(Box<$response>)),* }

        impl Call {
            pub async fn send(&self, keyholder: &Client) -> Result<Reply> {
                let client = self.token.as_ref().map_or(keyholder.clone(), |token| keyholder.holding(token).unwrap());
                Ok(match self.request.clone() {
                    $(Request::$name(request) => {
                        Reply::$name(client.$service().$method(request).await?.into_inner().into())
                    })*
                })
            }
        }
    };
}

methods! {
    Start: runs.start_run(StartRunRequest) -> StartRunResponse;
    Attach: runs.attach_document(AttachDocumentRequest) -> AttachDocumentResponse;
    Begin: runs.begin_action(BeginActionRequest) -> BeginActionResponse;
    End: runs.end_action(EndActionRequest) -> EndActionResponse;
    Search: evidence.search(SearchRequest) -> SearchResponse;
    Read: evidence.read(ReadRequest) -> ReadResponse;
    Reserve: evidence.reserve(ReserveRequest) -> ReserveResponse;
    Verify: evidence.verify_claims(VerifyClaimsRequest) -> VerifyClaimsResponse;
    Finalize: evidence.finalize(FinalizeRequest) -> FinalizeResponse;
    Publish: catalog.publish_documents(PublishDocumentsRequest) -> PublishDocumentsResponse;
    Revoke: catalog.revoke_document(RevokeDocumentRequest) -> RevokeDocumentResponse;
    Adjust: catalog.adjust_stock(AdjustStockRequest) -> AdjustStockResponse;
    Release: catalog.release(ReleaseRequest) -> ReleaseResponse;
}

impl Call {
    pub fn with_key(run_id: &str, request: Request) -> Self {
        Self { run_id: run_id.to_owned(), token: None, trespasses: false, request }
    }
}
