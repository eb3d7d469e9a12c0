import Foundation
import PinlatchOpenSSL

extension DevicePublicKey {
    /// The ID under which a server enrols the key: as in App Attest, the SHA-256 of its point, in base64.
    public var keyID: String {
        get throws(KeyError) { try failing(as: .unavailable) { try x963Representation.sha256().base64EncodedString() } }
    }
}
