import CPinlatchOpenSSL
import FoundationEssentials

/// The part of an issuer's certificates that a CRL speaks for: its issuingDistributionPoint (RFC 5280 §5.2.5).
struct RevocationScope {
    /// The encoded names of the distribution point, or nil if the list is not one shard of several.
    private var names: Set<Data>?
    private var coversLeaves: Bool = true
    private var coversAuthorities: Bool = true
    /// What kind of list this is, if it is one that we can't apply.
    private(set) var unsupportedKind: String?

    /// The scope of a list that has no such extension: everything.
    init() {}

    init(der: Data) throws(OpenSSLError) {
        let point: UnsafeMutablePointer<ISSUING_DIST_POINT> = try decodeDER(
            "the CRL's issuingDistributionPoint", from: der, free: ISSUING_DIST_POINT_free
        ) { d2i_ISSUING_DIST_POINT(nil, $0, $1) }
        defer { ISSUING_DIST_POINT_free(point) }
        let fields: ISSUING_DIST_POINT = point.pointee
        coversLeaves = fields.onlyCA <= 0 && fields.onlyattr <= 0
        coversAuthorities = fields.onlyuser <= 0 && fields.onlyattr <= 0
        if let name = fields.distpoint {
            names = Self.fullNames(in: name)
            if name.pointee.type != 0 { unsupportedKind = "a CRL whose distribution point has a relative name" }
        }
        if fields.onlysomereasons != nil { unsupportedKind = "a CRL for only some reasons" }
        if fields.indirectCRL > 0 { unsupportedKind = "an indirect CRL" }
    }

    /// RFC 5280 §6.3.3 b.2.
    func covers(_ certificate: ParsedCertificate) -> Bool {
        let flags: UInt32 = discardingErrors { X509_get_extension_flags(certificate.pointer) }
        guard flags & UInt32(EXFLAG_CA) != 0 ? coversAuthorities : coversLeaves else { return false }
        return names.map { !$0.isDisjoint(with: Self.distributionPoints(of: certificate)) } ?? true
    }

    /// Leaves out the points that serve only some reasons, or another issuer's lists.
    private static func distributionPoints(of certificate: ParsedCertificate) -> [Data] {
        let raw: UnsafeMutableRawPointer? = discardingErrors {
            X509_get_ext_d2i(certificate.pointer, NID_crl_distribution_points, nil, nil)
        }
        guard let points = OpaquePointer(raw) else { return [] }
        defer { CRL_DIST_POINTS_free(points) }
        return (0..<max(0, pinlatch_distribution_point_count(points))).flatMap { index -> Set<Data> in
            guard let point = pinlatch_distribution_point(points, index)?.pointee, point.reasons == nil,
                point.CRLissuer == nil, let name = point.distpoint
            else { return [] }
            return fullNames(in: name)
        }
    }

    private static func fullNames(in name: UnsafeMutablePointer<DIST_POINT_NAME>) -> Set<Data> {
        guard name.pointee.type == 0, let names = name.pointee.name.fullname else { return [] }
        return Set(
            (0..<max(0, pinlatch_sk_GENERAL_NAME_num(names))).compactMap { index in
                try? encodeDER("a name") { i2d_GENERAL_NAME(pinlatch_sk_GENERAL_NAME_value(names, index), $0) }
            })
    }
}
