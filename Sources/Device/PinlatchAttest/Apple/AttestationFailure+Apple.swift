import FoundationEssentials
import PinlatchDeviceOpenSSL

extension AttestationFailure {
    /// An object that Apple's software would not have written.
    static func malformed(_ cause: String) -> Self {
        Self(.malformed, "\(cause); send the bytes as Apple made them, not in base64")
    }

    static func checkSize(of data: Data, _ what: String, limit: Int) throws(Self) {
        guard data.count <= limit else {
            throw .malformed("\(what) has \(data.count) bytes, over the limit of \(limit)")
        }
    }

    /// The SHA-256 of `data`. If OpenSSL fails, so does the step that needed it.
    static func hash(_ data: Data, for step: Step) throws(Self) -> Data {
        do { return try data.sha256() } catch { throw Self(step, "\(error); try again") }
    }
}
