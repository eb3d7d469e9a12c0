import CPinlatchOpenSSL

/// Why OpenSSL turned a path down.
package struct PathFault: Error {
    package let reason: String
    /// The index in the path of the certificate at fault.
    package let depth: Int

    package init(reason: String, depth: Int) {
        self.reason = reason
        self.depth = depth
    }
}

/// Runs RFC 5280 §6 for a TLS server over exactly this path, leaf first, trusting its last certificate and no other.
///
/// Dates, key sizes, hashes and the host name are the caller's to check: OpenSSL's own rules for them differ from ours.
package func verifyServerPath(_ path: [ParsedCertificate]) throws(PathFault) {
    let verified: [ParsedCertificate] = try verifiedPath(
        from: path.first, through: Array(path.dropFirst().dropLast()), to: path.suffix(1), strength: 0
    ) { context in
        X509_STORE_CTX_set_flags(context, UInt(X509_V_FLAG_NO_CHECK_TIME))
        return X509_STORE_CTX_set_purpose(context, X509_PURPOSE_SSL_SERVER) == 1
    }
    // OpenSSL may take a short cut. A certificate that it passed over proves nothing, and must not satisfy a pin.
    guard verified.elementsEqual(path, by: { X509_cmp($0.pointer, $1.pointer) == 0 }) else {
        throw PathFault(reason: "the path holds a certificate that plays no part in it", depth: 0)
    }
    try verifyPolicies(of: path)
}

/// Obeys `policyConstraints` and `inhibitAnyPolicy`, which OpenSSL counts as handled even when it doesn't look at them.
/// On a path with neither, policies decide nothing.
private func verifyPolicies(of path: [ParsedCertificate]) throws(PathFault) {
    guard let depth = path.lastIndex(where: \.constrainsPolicies), let anchor = path.last else { return }
    defer { ERR_clear_error() }
    var members = path
    do throws(OpenSSLError) {
        // OpenSSL reads nothing in the last certificate, but an anchor's constraints bind like its name constraints.
        if anchor.constrainsPolicies { members.insert(try anchor.withAnyPolicy(), at: path.count - 1) }
        let stack = try CertificateStack(members)
        let outcome = withExtendedLifetime(stack) { pinlatch_check_policies(stack.pointer) }
        if outcome == X509_PCY_TREE_VALID { return }
        throw OpenSSLError(
            outcome == X509_PCY_TREE_FAILURE
                ? "find a certificate policy that holds for the whole path" : "read the path's certificate policies")
    } catch {
        throw PathFault(reason: "it has policy constraints, and OpenSSL \(error)", depth: depth)
    }
}

extension ParsedCertificate {
    package var constrainsPolicies: Bool {
        [NID_policy_constraints, NID_inhibit_any_policy].contains { X509_get_ext_by_NID(pointer, $0, -1) >= 0 }
    }

    /// A copy that asserts anyPolicy and maps none, as the root of the policy tree does (RFC 5280 §6.1.2).
    fileprivate func withAnyPolicy() throws(OpenSSLError) -> ParsedCertificate {
        let copy = try ParsedCertificate(der: der())
        for kind in [NID_certificate_policies, NID_policy_mappings] {
            X509_EXTENSION_free(X509_delete_ext(copy.pointer, X509_get_ext_by_NID(copy.pointer, kind, -1)))
        }
        let anyPolicy = try require(
            X509V3_EXT_nconf_nid(nil, nil, NID_certificate_policies, "DER:300830060604551D2000"), "copy an anchor")
        defer { X509_EXTENSION_free(anyPolicy) }
        try check(X509_add_ext(copy.pointer, anyPolicy, -1), "copy an anchor")
        return copy
    }
}

/// The path that OpenSSL builds and accepts, up to an anchor that need not be self-signed.
///
/// `strength` is OpenSSL's security level. `configure` adds the caller's rules, and says whether it could.
package func verifiedPath(
    from leaf: ParsedCertificate?, through others: [ParsedCertificate], to anchors: [ParsedCertificate],
    strength: Int32,
    configure: (_ context: OpaquePointer) -> Bool
) throws(PathFault) -> [ParsedCertificate] {
    defer { ERR_clear_error() }
    guard let leaf, let trusted = try? CertificateStack(anchors), let untrusted = try? CertificateStack(others),
        let context = X509_STORE_CTX_new()
    else { throw PathFault(reason: "out of memory", depth: 0) }
    defer { withExtendedLifetime((leaf, others, anchors, trusted, untrusted)) { X509_STORE_CTX_free(context) } }
    guard X509_STORE_CTX_init(context, nil, leaf.pointer, untrusted.pointer) == 1, configure(context) else {
        throw PathFault(reason: "out of memory", depth: 0)
    }
    X509_STORE_CTX_set0_trusted_stack(context, trusted.pointer)
    X509_STORE_CTX_set_flags(context, UInt(X509_V_FLAG_PARTIAL_CHAIN))
    X509_VERIFY_PARAM_set_auth_level(X509_STORE_CTX_get0_param(context), strength)
    guard X509_verify_cert(context) == 1 else {
        let reason = String(cString: X509_verify_cert_error_string(Int(X509_STORE_CTX_get_error(context))))
        throw PathFault(reason: reason, depth: Int(X509_STORE_CTX_get_error_depth(context)))
    }
    return CertificateStack.contents(of: X509_STORE_CTX_get0_chain(context))
}

/// A `STACK_OF(X509)` that keeps its certificates alive.
package final class CertificateStack {
    package let pointer: OpaquePointer
    private let certificates: [ParsedCertificate]

    package init(_ certificates: [ParsedCertificate]) throws(OpenSSLError) {
        self.certificates = certificates
        pointer = try require(pinlatch_sk_X509_new(), "allocate a list of certificates")
        for certificate in certificates {
            try check(pinlatch_sk_X509_push(pointer, certificate.pointer), "list a certificate")
        }
    }

    deinit { pinlatch_sk_X509_free(pointer) }

    /// The certificates of a stack that OpenSSL owns.
    package static func contents(of stack: OpaquePointer?) -> [ParsedCertificate] {
        (0..<max(0, pinlatch_sk_X509_num(stack))).compactMap { index in
            pinlatch_sk_X509_value(stack, index).map(ParsedCertificate.init(retaining:))
        }
    }
}
