import CPinlatchOpenSSL
import FoundationEssentials
import PinlatchSupport

/// The encoded pieces from which the test kit assembles CRLs, OCSP responses and SCTs.
package enum IssuedParts {
    /// An OBJECT IDENTIFIER, by OpenSSL's name for it or in dotted form.
    package static func objectIdentifier(_ name: String) throws(OpenSSLError) -> Data {
        let object: OpaquePointer = try require(OBJ_txt2obj(name, 0), "find the identifier \(name.printable)")
        defer { ASN1_OBJECT_free(object) }
        return try encodeDER("an identifier") { i2d_ASN1_OBJECT(object, $0) }
    }

    /// A GeneralizedTime, or else whichever type RFC 5280 §5.1.2.4 asks for in that year.
    package static func time(_ date: Date, generalized: Bool) throws(OpenSSLError) -> Data {
        let seconds: time_t = try seconds(of: date)
        let time: UnsafeMutablePointer<ASN1_TIME> = try require(
            generalized ? ASN1_GENERALIZEDTIME_set(nil, seconds) : ASN1_TIME_set(nil, seconds), "set a date")
        defer { ASN1_TIME_free(time) }
        return try encodeDER("a date") { i2d_ASN1_TIME(time, $0) }
    }

    /// An Extension, from the notation of x509v3_config(5).
    package static func encodedExtension(_ name: String, _ value: String, issuer: ParsedCertificate)
        throws(OpenSSLError) -> Data
    {
        let made: OpaquePointer = try newExtension(name, value, issuer: issuer.pointer, subject: nil)
        defer { X509_EXTENSION_free(made) }
        return try encodeDER("an extension") { i2d_X509_EXTENSION(made, $0) }
    }

    package static func hash(of data: Data, digest: String) throws(OpenSSLError) -> Data {
        var hash = [UInt8](repeating: 0, count: Int(EVP_MAX_MD_SIZE))
        var count: Int = 0
        try check(EVP_Q_digest(nil, digest, nil, [UInt8](data), data.count, &hash, &count), "hash with \(digest)")
        return Data(hash.prefix(count))
    }

    static func seconds(of date: Date) throws(OpenSSLError) -> time_t {
        let seconds: TimeInterval = date.timeIntervalSince1970.rounded(.down)
        guard encodableTimes.contains(seconds) else { throw OpenSSLError("set a date outside the years 1900 to 9999") }
        return time_t(seconds)
    }

    /// The caller frees the result.
    static func newExtension(_ name: String, _ value: String, issuer: OpaquePointer, subject: OpaquePointer?)
        throws(OpenSSLError) -> OpaquePointer
    {
        let action: String = "add the extension \(name.printable) = \(value.printable)"
        guard !(name + value).utf8.contains(0) else { throw OpenSSLError(action) }
        // Some extensions insist on a configuration to look sections up in, even when they name none.
        let configuration: UnsafeMutablePointer<CONF> = try require(NCONF_new(nil), action)
        defer { NCONF_free(configuration) }
        var context = X509V3_CTX()
        X509V3_set_ctx(&context, issuer, subject, nil, nil, 0)
        X509V3_set_nconf(&context, configuration)
        return try require(X509V3_EXT_nconf(configuration, &context, name, value), action)
    }

    private static let encodableTimes: ClosedRange<TimeInterval> = -2_208_988_800...253_402_300_799
}
