//! Errors on the wire: a gRPC status with a `google.rpc.ErrorInfo`.

use std::collections::HashMap;

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::error::{Error, ErrorReason};

pub const DOMAIN: &str = "evidenced";

impl ErrorReason {
    pub fn code(self) -> Code {
        use ErrorReason::*;
        match self {
            InvalidField | LimitExceeded => Code::InvalidArgument,
            BadCredential => Code::Unauthenticated,
            OutOfBounds | ToolDenied => Code::PermissionDenied,
            UnknownRun | UnknownDocument | UnknownItem | UnknownReceipt | UnknownAction => Code::NotFound,
            DocumentChanged | RulesChanged | KeyReused => Code::AlreadyExists,
            RunClosed | ActionEnded | VersionMismatch | StockOutOfRange => Code::FailedPrecondition,
            BudgetSpent => Code::ResourceExhausted,
            Overloaded | StorageFailed => Code::Unavailable,
            UnknownMethod => Code::Unimplemented,
            Internal | Unspecified => Code::Internal,
        }
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let details = ErrorDetails::with_error_info(error.reason.as_str_name(), DOMAIN, HashMap::new());
        Self::with_error_details(error.reason.code(), error.message, details)
    }
}

impl From<Status> for Error {
    /// A status without a reason comes from the transport, so the call's outcome is unknown.
    fn from(status: Status) -> Self {
        match status.get_details_error_info().and_then(|info| ErrorReason::from_str_name(&info.reason)) {
            Some(reason) => Self::new(reason, status.message()),
            None if status.code() == Code::OutOfRange => Self::too_large(status.message()),
            None => Self::new(ErrorReason::Overloaded, format!("the server did not answer: {}", status.message())),
        }
    }
}
