import FoundationEssentials

/// The keys of signed updates and of reports.
extension PolicyReader {
    func readUpdates(_ parent: Field) {
        var url: URL?
        var keys: [UpdatePublicKey]?
        var threshold: Int?
        if case .applying(let bundled) = purpose {
            keys = bundled?.signingKeys ?? []
            threshold = bundled?.threshold
        }
        let isSound: Bool = readFields(of: parent) { field in
            switch field.key {
            case "URL": url = serviceURL(field)
            case "SigningKeys": keys = keys ?? list(field, signingKey)
            case "Threshold": threshold = threshold ?? integer(field)
            default: unknown(field, among: .updates)
            }
        }
        guard isSound else { return }
        guard let url else { return log.error(at: parent.place, "names no server; add the key URL") }
        builder.setUpdates(UpdateSource(url: url, signingKeys: keys ?? [], threshold: threshold ?? 1), at: parent.place)
    }

    func readSerial(_ field: Field) {
        if let serial = integer(field) { builder.setSerial(serial, at: field.place) }
    }

    private func integer(_ field: Field) -> Int? {
        if case .integer(let number) = field.value.content { return number }
        wrongType(field, expected: "an <integer>")
        return nil
    }

    func reportURLs(_ field: Field) -> [URL] { list(field) { serviceURL($0).map { [$0] } } ?? [] }

    /// TrustKit takes URLs that we don't. Leaving one out costs reports, and loosens nothing.
    func trustKitReportURLs(_ field: Field) -> [URL] {
        let urls: [URL]? = list(field) { item in
            guard let text = string(item, expected: Self.expectedURL) else { return nil }
            return usableURL(text) { log.warning(at: item.place, "gets no reports: it \($0)") }.map { [$0] } ?? []
        }
        return urls ?? []
    }

    private func serviceURL(_ field: Field) -> URL? {
        string(field, expected: Self.expectedURL).flatMap { usableURL($0) { log.error(at: field.place, $0) } }
    }

    private func usableURL(_ text: String, onFault: (String) -> Void) -> URL? {
        guard let url = URL(string: text.trimmed, encodingInvalidCharacters: false) else {
            onFault("is not a URL; write one such as https://example.com/path, in ASCII and with no spaces")
            return nil
        }
        guard let fault = url.serviceFault else { return url }
        onFault(fault)
        return nil
    }

    private func signingKey(_ field: Field) -> [UpdatePublicKey]? {
        guard let text = string(field, expected: "a <string> with the public key in base64") else { return nil }
        do { return [try UpdatePublicKey(text)] } catch {
            log.error(at: field.place, error.description)
            return nil
        }
    }

    private static let expectedURL: String = "a <string> with an https URL"
}

/// `Pinlatch > CertificateTransparency`.
extension PolicyReader {
    func readTransparency(_ parent: Field) {
        builder.namesLogList = true
        var logList: TransparencyLogList?
        var whenStale: StaleLogList = .enforce
        var logListDate: Date?
        let isSound: Bool = readFields(of: parent) { field in
            switch field.key {
            case "LogList": logList = files.logList(field)
            case "WhenStale": whenStale = choice(field) ?? .enforce
            case "LogListDate": logListDate = date(field)
            default: unknown(field, among: .transparency)
            }
        }
        guard isSound else { return }
        guard let logList else { return log.error(at: parent.place, "names no log list; add the key LogList") }
        builder.setTransparency(
            CertificateTransparency(logList: logList, whenStale: whenStale, logListDate: logListDate), at: parent.place)
    }
}
