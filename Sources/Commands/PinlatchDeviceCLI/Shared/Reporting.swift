import PinlatchCommandLine
import PinlatchKeys

extension KeyError: StatusError {
    package var exitStatus: ExitStatus {
        switch code {
        case .wrongPIN, .lockedOut, .otherTPM, .cannotOpen: .refused
        case .noTPM, .tpm, .unavailable: .network
        default: .usage
        }
    }
}
