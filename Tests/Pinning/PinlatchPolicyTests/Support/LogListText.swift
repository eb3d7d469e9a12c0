import Foundation
import PinlatchOpenSSL

/// Log lists written as text. A key is never parsed at load, so one byte can stand for it.
enum LogListText {
    static let usable: String = #""state": {"usable": {"timestamp": "2025-01-01T00:00:00Z"}}"#
    static let fresh: String = #""log_list_timestamp": "2026-12-31T00:00:00Z","#

    static func id(_ key: UInt8) -> Data { (try? Data([key]).sha256()) ?? Data() }

    static func log(_ key: UInt8, _ fields: String = usable) -> String {
        #"{"log_id": "\#(id(key).base64EncodedString())", "key": "\#(Data([key]).base64EncodedString())", \#(fields)}"#
    }

    static func owner(_ name: String, _ logs: String...) -> String {
        #"{"name": "\#(name)", "logs": [\#(logs.joined(separator: ",\n"))]}"#
    }

    static func list(_ owners: String..., header: String = fresh) -> String {
        "{\(header)\n\"operators\": [\n\(owners.joined(separator: ",\n"))]}"
    }

    static func twoOperators(header: String = fresh) -> String {
        list(owner("A", log(1)), owner("B", log(2)), header: header)
    }
}

extension PlistText {
    static var logList: Self { Self(Data(LogListText.twoOperators().utf8)) }
    static var undatedLogList: Self { Self(Data(LogListText.twoOperators(header: "").utf8)) }
    static let logged: Self = ["RequiresCertificateTransparency": true]
    static let loggedException: Self = ["NSRequiresCertificateTransparency": true]

    /// A policy that has a log list.
    static func logging(domains: Self = [:], ats: Self = [:], settings: Self = ["LogList": logList]) -> Self {
        ["NSAppTransportSecurity": ats, "Pinlatch": ["Domains": domains, "CertificateTransparency": settings]]
    }

    static func logging(exceptions: Self, domains: Self = [:]) -> Self {
        logging(domains: domains, ats: ["NSExceptionDomains": exceptions])
    }
}
