/// A position in a policy. It is put into words only on demand, since most places are never shown.
indirect enum Place: Hashable, Sendable {
    case document(line: Int?)
    case value(key: String, in: Place, line: Int?)
    case item(index: Int, in: Place, line: Int?)

    static let root: Place = .document(line: nil)

    func key(_ key: String, line: Int? = nil) -> Place { .value(key: key, in: self, line: line) }

    func item(_ index: Int, line: Int? = nil) -> Place { .item(index: index, in: self, line: line) }

    var line: Int? {
        switch self {
        case .document(let line), .value(_, _, let line), .item(_, _, let line): line
        }
    }

    /// Items count from 0, as in Xcode's editor.
    var keyPath: String {
        switch self {
        case .document: ""
        case .value(let key, .document, _): key.excerpt
        case .value(let key, let parent, _): "\(parent.keyPath) > \(key.excerpt)"
        case .item(let index, let parent, _): "\(parent.keyPath)[\(index)]"
        }
    }
}

/// A value, and where the policy gives it.
struct Placed<Value: Sendable>: Sendable {
    let value: Value
    let place: Place

    init(_ value: Value, at place: Place) {
        self.value = value
        self.place = place
    }
}
