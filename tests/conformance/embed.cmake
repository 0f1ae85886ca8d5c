# usage: cmake -DFOLDER=scenarios -DOUTPUT=built_in.c -P embed.cmake
# Writes each scenario of the folder, with its trace, as C.

function(literal_of path variable)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  set(${variable} "\"${escaped}\"" PARENT_SCOPE)
endfunction()

file(GLOB files RELATIVE ${FOLDER} ${FOLDER}/*.scenario)
list(LENGTH files count)
set(code "#include \"suite.h\"\n\nconst built_in_scenario built_in_scenarios[] = {\n")
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WLE)
  literal_of(${FOLDER}/${file} text)
  literal_of(${FOLDER}/${name}.trace trace)
  string(APPEND code "    {\"${file}\", ${text}, ${trace}},\n")
endforeach()
file(WRITE ${OUTPUT} "${code}};\nconst size_t built_in_scenario_count = ${count};\n")
