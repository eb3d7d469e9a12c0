import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

extension SecretBytes {
    /// Reads a whole file of at most 1 MiB, such as a systemd credential. A final line end is part of it, so
    /// read a PIN or a passphrase with `init(passphraseFile:)`.
    public init(contentsOf file: URL) throws(KeyError) {
        do { self.init(try WipedBytes.reading(file, limit: 1 << 20)) } catch {
            throw KeyError(.file, error.description)
        }
    }

    /// Reads a PIN or a passphrase as `pinlatch-device` does: the whole file, less one final LF or CRLF.
    ///
    /// A file with nothing else in it is an error.
    public init(passphraseFile file: URL) throws(KeyError) {
        let whole: WipedBytes = try SecretBytes(contentsOf: file).wiped
        let lineEnd: Int = whole.withUnsafeBytes { bytes in
            bytes.last != 0x0A ? 0 : bytes.dropLast().last == 0x0D ? 2 : 1
        }
        guard whole.count > lineEnd else { throw KeyError(.file, "\(file.path) is empty; put the passphrase in it") }
        self.init(whole[0..<whole.count - lineEnd])
    }
}
