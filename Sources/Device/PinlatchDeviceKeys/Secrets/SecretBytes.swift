import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// A PIN, a passphrase or key material. It is wiped when the last copy is dropped, and shows in no description.
public struct SecretBytes: ContiguousBytes, Equatable, Sendable, CustomStringConvertible, CustomReflectable {
    package let wiped: WipedBytes

    package init(_ wiped: WipedBytes) { self.wiped = wiped }

    /// A copy of the bytes. The original is the caller's to wipe.
    public init(_ bytes: some ContiguousBytes) { wiped = WipedBytes(copying: bytes) }

    /// A copy of the text in UTF-8, as it is: no Unicode normalisation is applied.
    public init(_ text: String) {
        var text: String = text
        wiped = text.withUTF8 { WipedBytes(copying: $0) }
    }

    /// From 1 byte to 1 MiB, from OpenSSL's generator.
    public static func random(count: Int) throws(KeyError) -> SecretBytes {
        guard (1...1 << 20).contains(count) else {
            throw KeyError(.badArgument, "ask for 1 byte to 1 MiB, not \(count)")
        }
        return SecretBytes(try failing(as: .unavailable) { try WipedBytes.random(count: count) })
    }

    /// The number of bytes.
    public var count: Int { wiped.count }

    /// A copy that is not wiped.
    public var data: Data { wiped.data }

    /// Lends the bytes without copying them.
    public func withUnsafeBytes<Result>(_ body: (UnsafeRawBufferPointer) throws -> Result) rethrows -> Result {
        try wiped.withUnsafeBytes(body)
    }

    /// Says nothing of the bytes.
    public var description: String { "SecretBytes" }

    /// Shows nothing.
    public var customMirror: Mirror { Mirror(self, children: [:]) }
}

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
