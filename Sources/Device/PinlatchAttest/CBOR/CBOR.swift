import FoundationEssentials

/// A data item of the part of CBOR (RFC 8949) that authenticators write: no tags, floats or indefinite lengths.
package enum CBOR: Equatable, Sendable {
    package struct Entry: Equatable, Sendable {
        package var key: CBOR
        package var value: CBOR

        package init(_ key: CBOR, _ value: CBOR) {
            self.key = key
            self.value = value
        }
    }

    case integer(Int64)
    case bytes(Data)
    case text(String)
    case array([CBOR])
    /// In the order written. Each key is an integer or text, and stands once.
    case map([Entry])
    case boolean(Bool)
    case null

    /// Reads one item that fills `data`.
    package init(_ data: Data) throws(AttestationFailure) {
        var reader = CBORReader(data)
        self = try reader.item()
        try reader.finish()
    }

    /// The value under a key, or nil if there is none or this is not a map.
    package subscript(key: CBOR) -> CBOR? {
        guard case .map(let entries) = self else { return nil }
        return entries.first { $0.key == key }?.value
    }

    /// The byte string under a key of text.
    func bytes(_ key: String, in whole: String) throws(AttestationFailure) -> Data {
        guard case .bytes(let bytes) = self[.text(key)] else { throw .malformed("\(whole) has no byte string \(key)") }
        return bytes
    }
}
