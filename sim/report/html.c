#include "report/html.h"

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1d2733;background:#fff;max-width:900px;margin:28px "
    "auto;padding:0 18px}"
    "h1{font-size:15px;font-weight:600;color:#566372;margin:0}"
    "h2{font-size:17px;margin:30px 0 4px}h3{font-size:14px;margin:12px 0 2px}"
    "h1,p,td,dd{overflow-wrap:anywhere}p{margin:4px 0}"
    ".answer{font-size:21px;line-height:1.3;margin:6px 0 16px}.aside{color:#566372;font-size:13px}"
    "dl{display:flex;flex-wrap:wrap;gap:7px;margin:10px 0}dl "
    "div{background:#f1f4f7;border-radius:6px;padding:7px 10px}"
    "dt{color:#566372;font-size:12px}dd{margin:0;font-size:17px;font-weight:600}"
    ".wide{overflow-x:auto}table{border-collapse:collapse;font-size:13px;margin:8px "
    "0;font-variant-numeric:tabular-nums}"
    "th,td{padding:3px 6px;text-align:right;border-bottom:1px solid #e1e6eb;white-space:nowrap}"
    "th:first-child,td:first-child{text-align:left}td:last-child{white-space:normal;overflow-wrap:normal}"
    "svg{display:block;width:100%;height:auto}svg text{font-size:12px;fill:#394656}"
    ".key{font-size:13px}.key span{margin-right:14px;display:inline-block}"
    ".key i{display:inline-block;width:11px;height:11px;margin-right:5px;border-radius:2px}";

void fc_html(GString *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(out, text);
}

void fc_html_aside(GString *out, const char *text) {
    if (text)
        fc_html(out, "<p class=\"aside\">%s</p>\n", text);
}

void fc_html_begin(GString *out, const char *title, const char *answer) {
    fc_html(out,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n<title>%s</title>\n",
            title);
    g_string_append_printf(out, "<style>%s</style></head>\n", style);
    fc_html(out, "<body><h1>flopcast: %s</h1>\n<p class=\"answer\">%s</p>\n", title, answer);
}

void fc_html_end(GString *out) {
    g_string_append(out, "</body></html>\n");
}

/* More rows than this would make a page too large to send, and nobody reads them there. */
enum { MOST_ROWS = 2000 };

void fc_html_table(GString *out, json_t *table) {
    g_string_append(out, "<div class=\"wide\"><table>\n");
    for (size_t i = 0; i < MIN(json_array_size(table), MOST_ROWS + 1); i++) {
        const json_t *row = json_array_get(table, i);
        const char *tag = i == 0 ? "th" : "td";
        g_string_append(out, "<tr>");
        for (size_t j = 0; j < json_array_size(row); j++)
            fc_html(out, "<%s>%s</%s>", tag, json_string_value(json_array_get(row, j)), tag);
        g_string_append(out, "</tr>\n");
    }
    g_string_append(out, "</table></div>\n");
    if (json_array_size(table) > MOST_ROWS + 1)
        fc_html(out, "<p class=\"aside\">The first %d of %zu rows; --json has them all.</p>\n", MOST_ROWS,
                json_array_size(table) - 1);
    json_decref(table);
}
