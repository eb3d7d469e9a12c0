import FoundationEssentials

/// A statement's argument, or a column of its result.
package enum SQLValue: Hashable, Sendable {
    case null
    case integer(Int64)
    case real(Double)
    case text(String)
    case blob(Data)

    package var integer: Int64? { if case .integer(let value) = self { value } else { nil } }
    package var blob: Data? { if case .blob(let value) = self { value } else { nil } }

    /// PostgreSQL keeps text as bytes, since its own type for text takes no zero.
    package var text: String? {
        switch self {
        case .text(let value): value
        case .blob(let bytes): String(validating: bytes, as: UTF8.self)
        default: nil
        }
    }
}
