import CPinlatchOpenSSL

/// A call into OpenSSL that failed.
package struct OpenSSLError: Error, CustomStringConvertible {
    package let description: String

    /// Takes the reason from this thread's error queue, and empties it: a stale entry would be blamed on whichever
    /// TLS connection the thread serves next.
    package init(_ action: String) {
        let reason: String? = ERR_reason_error_string(ERR_peek_error()).map { String(cString: $0) }
        ERR_clear_error()
        description = "can't \(action)" + (reason.map { " (\($0))" } ?? "")
    }
}

/// Throws unless a call returned a positive status.
package func check(_ status: some BinaryInteger, _ action: @autoclosure () -> String) throws(OpenSSLError) {
    guard status > 0 else { throw OpenSSLError(action()) }
}

/// Throws unless a call returned an object.
package func require<Pointer>(_ pointer: Pointer?, _ action: @autoclosure () -> String) throws(OpenSSLError) -> Pointer
{
    guard let pointer else { throw OpenSSLError(action()) }
    return pointer
}

/// Runs calls whose failure is an ordinary answer, and drops what they leave in the error queue.
package func discardingErrors<Result>(_ body: () -> Result) -> Result {
    ERR_set_mark()
    defer { ERR_pop_to_mark() }
    return body()
}
