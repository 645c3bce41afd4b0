// The one reader of stored result files, of formats 1, 2 and 3. It turns their lines back into the records
// that ResultWriter was given.
#pragma once

#include "runner/records/case_table.hpp"
#include "runner/records/output_line.hpp"
#include "runner/report/stored_run.hpp"

namespace clmemtest {

// Fills in `stored`, and gives `sink` the records. Of the unfinished test it gives only the findings and
// unexpected passes, and leaves those findings in `cases`, so that the judge can go on without repeating
// them. False if the file is no result file, or is damaged; `problem` then goes on from the file's name.
bool read_results(Span<const char> file, CaseTable& cases, CallStore& calls, RecordSink& sink,
                  StoredRun& stored, Line& problem);

// Visits the lines of `stored.text` as this program would have written them, with a plan of so many tests.
void for_each_stored_line(const StoredRun& stored, u64 planned_tests,
                          Callback<void(const OutputLine&)> visit);

// Notes a line of the header, if it is one that identifies the device.
void add_to_identity(DeviceIdentity& identity, Key key, const char* text);

}  // namespace clmemtest
