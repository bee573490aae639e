mod floats;
mod loading;
mod meanings;
