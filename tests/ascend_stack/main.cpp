extern "C" int stand_in_job(int count, char** words);

int main(int argc, char** argv) { return stand_in_job(argc - 1, argv + 1); }
