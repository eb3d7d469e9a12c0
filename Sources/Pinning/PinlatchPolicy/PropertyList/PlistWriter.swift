import FoundationEssentials
import PinlatchSupport

extension PlistValue {
    /// The value as an XML property list. Unlike Foundation's writer, this keeps the order of keys, and repeated ones.
    package var xml: String {
        var text: String = """
            <?xml version="1.0" encoding="UTF-8"?>
            <!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
            <plist version="1.0">

            """
        write(to: &text, indent: "")
        return text + "</plist>\n"
    }

    private func write(to text: inout String, indent: String) {
        text += indent
        switch content {
        case .string(let string): text += "<string>\(string.escapedForXML)</string>"
        case .integer(let number): text += "<integer>\(number)</integer>"
        case .real(let number): text += "<real>\(number)</real>"
        case .boolean(let flag): text += "<\(flag)/>"
        case .date(let date) where date.isInCalendar: text += "<date>\(date.plistText)</date>"
        // What had no meaning has none when it is read again.
        case .date, .unreadable: text += "<date/>"
        case .data(let bytes): text += "<data>\(Data(bytes).base64EncodedString())</data>"
        case .array(let items):
            text += "<array>\n"
            for item in items { item.write(to: &text, indent: indent + "\t") }
            text += "\(indent)</array>"
        case .dictionary(let entries):
            text += "<dict>\n"
            for entry in entries {
                text += "\(indent)\t<key>\(entry.key.escapedForXML)</key>\n"
                entry.value.write(to: &text, indent: indent + "\t")
            }
            text += "\(indent)</dict>"
        }
        text += "\n"
    }
}

extension String {
    /// A bare carriage return would be read back as a line feed (XML 1.0 §2.11).
    fileprivate var escapedForXML: String {
        var text: String = ""
        for scalar in unicodeScalars {
            switch scalar {
            case "&": text += "&amp;"
            case "<": text += "&lt;"
            case ">": text += "&gt;"
            case "\r": text += "&#13;"
            default: text.unicodeScalars.append(scalar)
            }
        }
        return text
    }
}

extension Date {
    /// Apple's reader takes no fraction of a second, so one is written only where there is one.
    fileprivate var plistText: String {
        timeIntervalSince1970.rounded() == timeIntervalSince1970
            ? timestamp : formatted(Date.ISO8601FormatStyle(includingFractionalSeconds: true))
    }
}
