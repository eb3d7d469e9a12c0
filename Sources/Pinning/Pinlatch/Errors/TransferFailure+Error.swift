import PinlatchCurl

extension TransferFailure {
    /// The error that the app sees.
    func error(for host: HostName) -> any Error {
        switch kind {
        case .cancelled: CancellationError()
        case .badUpload: cause ?? RequestError(detail)
        case .withdrawn: cause ?? NetworkError(self, host: host)
        default: NetworkError(self, host: host)
        }
    }
}
