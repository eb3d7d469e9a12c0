import FoundationEssentials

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
