/// A file that can't be read as far as its meaning.
package struct MalformedDocument: Error, Hashable {
    package let message: String
    package let line: Int?

    init(_ message: String, line: Int? = nil) {
        self.message = message
        self.line = line
    }
}
